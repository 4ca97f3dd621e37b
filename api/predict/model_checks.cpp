#include "api/predict/model_checks.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/celestial.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/io/input_file.hpp"

namespace uvsplat {
namespace {

constexpr double tolerance_pixels = 0.01;
/// What a right ascension in degrees loses in a header of twelve digits.
constexpr double header_rounding_rad = 1e-11;

void check_unit(const FitsPlanes& model) {
  std::string unit = lower_case(model.unit);
  std::erase_if(unit, [](char letter) { return letter == ' ' || letter == '.' || letter == '^'; });
  for (const std::string_view name : {"jy/pixel", "jy/pix", "jypixel-1", "jypix-1", "jy"}) {
    if (unit == name) return;
  }
  if (unit.find("beam") != std::string::npos) {
    reject_input(model.path,
                 fmt::format("is in {}, and so has been convolved with a beam; name the model in "
                             "Jy/pixel, such as NAME-model.fits",
                             model.unit));
  }
  reject_input(model.path, fmt::format("its BUNIT is '{}'; convert the pixels to Jy/pixel, and set "
                                       "BUNIT = 'JY/PIXEL'",
                                       model.unit));
}

void check_geometry(const FitsPlanes& model, const ImageGeometry& wanted) {
  const ImageGeometry& own = model.geometry;
  const int side = std::max(own.width, own.height);
  if (side > most_image_side) {
    reject_input(model.path,
                 fmt::format("has a side of more than {} pixels; cut it down", most_image_side));
  }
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

/// About how far from its place in a SIN projection a corner is.
double distortion_rad(const FitsPlanes& model, double declination_rad) {
  const double radius = std::sqrt(model.geometry.r_squared(0, 0));
  const double sag = radius * radius / 2;
  const std::string name = lower_case(model.projection);
  if (name == "sin") return model.slant * sag;
  if (name == "ncp") return sag / std::abs(std::tan(declination_rad));
  if (name == "tan" || name == "arc" || name == "stg" || name == "zea") return radius * sag;
  return (1 + std::abs(std::tan(declination_rad))) * sag;
}

void check_position(const FitsPlanes& model, const SkyDirection& own, const SkyDirection& centre) {
  const ImageGeometry& geometry = model.geometry;
  const double tolerance_rad = tolerance_pixels * geometry.scale_rad;
  if (distortion_rad(model, own.dec_rad) > tolerance_rad) {
    reject_input(model.path,
                 fmt::format("its projection is '{}'{}, which matters over this field; regrid it "
                             "to RA---SIN and DEC--SIN",
                             model.projection, model.slant > 0 ? " with a slant" : ""));
  }
  if (std::hypot(model.reference_x - geometry.centre_x(), model.reference_y - geometry.centre_y()) >
      tolerance_pixels) {
    reject_input(model.path,
                 fmt::format("its reference pixel is ({:g}, {:g}), not the central ({}, {}); pad "
                             "or regrid it so that CRPIX is half the size, rounded down, plus 1",
                             model.reference_x + 1, model.reference_y + 1, geometry.centre_x() + 1,
                             geometry.centre_y() + 1));
  }
  const double distance_rad = separation_rad(own, centre);
  if (distance_rad <= std::max(tolerance_rad, header_rounding_rad)) return;
  reject_input(
      model.path,
      fmt::format("is centred {} from the phase centre; if it is a model of these data, "
                  "use --shift {:.15g}deg {:.15g}deg",
                  format_angle(distance_rad), own.ra_rad / degree_rad, own.dec_rad / degree_rad));
}

}  // namespace

void check_model(const FitsPlanes& model, const ImageGeometry& geometry,
                 const SkyDirection& centre) {
  if (model.geometry.scale_rad == 0 || !model.direction) {
    reject_input(model.path,
                 "has no scale or no place on the sky; make its first two axes RA---SIN and "
                 "DEC--SIN, with CDELT, CRVAL and CRPIX");
  }
  check_unit(model);
  check_geometry(model, geometry);
  check_position(model, *model.direction, centre);
}

}  // namespace uvsplat
