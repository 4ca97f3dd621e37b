#include "engine/clean/mask.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/clean/region_pixels.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/sky_regrid.hpp"

namespace uvsplat {

Mask::Mask(const std::filesystem::path& path) : name_(path.string()) {
  if (is_region_file(path)) {
    regions_ = read_regions(path);
    return;
  }
  file_ = std::make_unique<MaskPlanes>(path);
  sky_ = file_->grid().sky;
}

void Mask::match(const Observation& observation, std::span<const ChannelEdges> bands,
                 bool by_number) {
  if (file_) file_->match(observation, bands, by_number);
}

ImageGeometry Mask::complete(ImageGeometry wanted, const SkyDirection& centre) const {
  centre_ = centre;
  const ImageGeometry own = file_ ? file_->grid().geometry : ImageGeometry();
  if (wanted.width == 0) std::tie(wanted.width, wanted.height) = std::pair(own.width, own.height);
  if (wanted.scale_rad == 0) wanted.scale_rad = own.scale_rad;
  if (regions_.empty() && !sky_) {
    check_same_pixels(wanted);
  } else if (wanted.width > 0 && wanted.scale_rad > 0) {
    pixels(wanted);
  }
  return wanted;
}

void Mask::check_same_pixels(const ImageGeometry& wanted) const {
  const ImageGeometry& own = file_->grid().geometry;
  if (own.width != wanted.width || own.height != wanted.height) {
    throw InputError(fmt::format(
        "{}: the mask has {} x {} pixels, but the image {} x {}; make it anew, or change --size",
        name_, own.width, own.height, wanted.width, wanted.height));
  }
  if (own.scale_rad == 0) return;
  if (std::abs(own.scale_rad / wanted.scale_rad - 1) * std::max(own.width, own.height) > 1) {
    throw InputError(fmt::format(
        "{}: the mask's pixels are {}, but the image's {}; make it anew, or change --scale", name_,
        format_angle(own.scale_rad), format_angle(wanted.scale_rad)));
  }
}

HostImage Mask::file_on(const ImageGeometry& geometry, std::span<const MaskedPlane> planes) const {
  HostImage stored = file_->pixels(planes);
  if (!sky_) return stored;
  const SkyMap sky = sky_->in_frame_of(centre_);
  const UprightGrid grid{geometry, centre_};
  const ImageGeometry& own = file_->grid().geometry;
  if (own.width == geometry.width && own.height == geometry.height &&
      misfit_pixels(sky, grid) < 0.25) {
    return stored;
  }
  return regrid(sky, grid, 0, [&](Point place) { return nearest_pixel(stored, place, 0); });
}

HostImage Mask::pixels(const ImageGeometry& geometry, std::span<const MaskedPlane> planes) const {
  HostImage image =
      regions_.empty() ? file_on(geometry, planes) : paint_regions(regions_, geometry, centre_);
  image.geometry = geometry;
  zero_beyond_horizon(image);
  if (planes.empty() && (sky_ || !regions_.empty()) && std::ranges::count(image.pixels, 1.0F) == 0)
    reject_as_missing(geometry);
  return image;
}

void Mask::reject_as_missing(const ImageGeometry& geometry) const {
  if (!sky_) {
    throw InputError(
        fmt::format("{}: its regions cover no pixel of the {} x {} image; check their frame and "
                    "positions, or use a larger --size",
                    name_, geometry.width, geometry.height));
  }
  const SkyDirection middle = middle_of(sky_->in_frame_of(centre_), file_->grid().geometry);
  throw InputError(fmt::format(
      "{}: the mask is centred {} from the phase centre, and covers no pixel of the {} x {} image; "
      "make it from an image of these data, or change --size or --scale",
      name_, format_angle(separation_rad(middle, centre_)), geometry.width, geometry.height));
}

}  // namespace uvsplat
