#include "api/mask.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "api/region_pixels.hpp"
#include "engine/core/error.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {

Mask::Mask(const std::filesystem::path& path) : name_(path.string()) {
  if (is_region_file(path)) {
    regions_ = read_regions(path);
    return;
  }
  file_ = read_fits_image(path);
  for (float& pixel : file_.image.pixels) pixel = std::isnan(pixel) || pixel == 0 ? 0 : 1;
  if (std::ranges::count(file_.image.pixels, 1.0F) == 0) {
    throw InputError(
        fmt::format("{}: the mask is empty; set the pixels that may be cleaned to 1", name_));
  }
}

ImageGeometry Mask::complete(ImageGeometry wanted, const SkyDirection& centre) const {
  if (!regions_.empty()) {
    check_frames(regions_, centre);
    centre_ = centre;
    if (wanted.width > 0 && wanted.scale_rad > 0) pixels(wanted);
    return wanted;
  }
  const ImageGeometry& own = file_.image.geometry;
  if (wanted.width == 0) std::tie(wanted.width, wanted.height) = std::pair(own.width, own.height);
  if (wanted.scale_rad == 0) wanted.scale_rad = own.scale_rad;
  if (own.width != wanted.width || own.height != wanted.height) {
    throw InputError(fmt::format(
        "{}: the mask has {} x {} pixels, but the image {} x {}; make it anew, or change --size",
        name_, own.width, own.height, wanted.width, wanted.height));
  }
  if (own.scale_rad == 0) return wanted;
  if (std::abs(own.scale_rad / wanted.scale_rad - 1) * std::max(own.width, own.height) > 1) {
    throw InputError(fmt::format(
        "{}: the mask's pixels are {}, but the image's {}; make it anew, or change --scale", name_,
        format_angle(own.scale_rad), format_angle(wanted.scale_rad)));
  }
  if (!file_.direction) return wanted;
  const double east =
      std::remainder(file_.direction->ra_rad - centre.ra_rad, 2 * pi) * std::cos(centre.dec_rad);
  const double north = file_.direction->dec_rad - centre.dec_rad;
  const double shift = std::hypot(file_.reference_x + east / own.scale_rad - own.centre_x(),
                                  file_.reference_y - north / own.scale_rad - own.centre_y());
  // Headers that put the reference between the four central pixels mean the same image.
  if (shift > 0.75) {
    throw InputError(fmt::format(
        "{}: the mask is centred {:.4g} pixels from the phase centre; make it from an image of "
        "these data",
        name_, shift));
  }
  return wanted;
}

HostImage Mask::pixels(const ImageGeometry& geometry) const {
  HostImage image = regions_.empty() ? file_.image : paint_regions(regions_, geometry, centre_);
  image.geometry = geometry;
  for (int y = 0; y < geometry.height; ++y) {
    for (int x = 0; x < geometry.width; ++x) {
      if (!geometry.on_sky(x, y)) image.at(x, y) = 0;
    }
  }
  if (!regions_.empty() && std::ranges::count(image.pixels, 1.0F) == 0) {
    throw InputError(
        fmt::format("{}: its regions cover no pixel of the {} x {} image; check their frame and "
                    "positions, or use a larger --size",
                    name_, geometry.width, geometry.height));
  }
  return image;
}

}  // namespace uvsplat
