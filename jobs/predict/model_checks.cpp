#include "jobs/predict/model_checks.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/celestial.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_flux.hpp"
#include "engine/formats/fits/sky_regrid.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

constexpr double tolerance_pixels = 0.01;

void check_geometry(const FitsPlanes& model, const ImageGeometry& wanted) {
  const ImageGeometry& own = model.geometry;
  const int side = std::max(own.width, own.height);
  if (own.width == wanted.width && own.height == wanted.height &&
      std::abs(own.scale_rad / wanted.scale_rad - 1) * side / 2 <= tolerance_pixels) {
    return;
  }
  reject_input(model.path,
               fmt::format("has {} x {} pixels of {}, where the other images have {} x {} of {}; "
                           "use one size and one scale for all",
                           own.width, own.height, format_angle(own.scale_rad), wanted.width,
                           wanted.height, format_angle(wanted.scale_rad)));
}

}  // namespace

SkyMap model_map(const FitsPlanes& model, const SkyDirection& centre) {
  if (!model.sky) {
    reject_input(model.path,
                 "has no scale or no place on the sky; make its first two axes RA---SIN and "
                 "DEC--SIN, with CDELT, CRVAL and CRPIX");
  }
  if (model.unit.empty())
    reject_input(model.path, "has no BUNIT; if its pixels are janskys, set BUNIT = 'JY/PIXEL'");
  if (std::max(model.geometry.width, model.geometry.height) > max_image_side) {
    reject_input(model.path,
                 fmt::format("has a side of more than {} pixels; cut it down", max_image_side));
  }
  check_flux_unit(model);
  check_projection(model);
  return model.sky->in_frame_of(centre);
}

void check_model(const FitsPlanes& model, const ImageGeometry& geometry,
                 const SkyDirection& centre) {
  const SkyMap sky = model_map(model, centre);
  check_geometry(model, geometry);
  const SkyDirection& own = sky.reference();
  if (misfit_pixels(sky, {model.geometry, own}) > tolerance_pixels) {
    reject_input(model.path,
                 "its pixels are not this image's, which is a SIN projection about the central "
                 "pixel with north up; predict it, and image with --subtract-model instead");
  }
  const double distance_rad = separation_rad(own, centre);
  if (distance_rad <= std::max(tolerance_pixels * geometry.scale_rad, header_rounding_rad)) return;
  reject_input(
      model.path,
      fmt::format("is centred {} from the phase centre; if it is a model of these data, "
                  "use --shift {:.15g}deg {:.15g}deg",
                  format_angle(distance_rad), own.ra_rad / degree_rad, own.dec_rad / degree_rad));
}

}  // namespace uvsplat
