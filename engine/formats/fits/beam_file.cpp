#include "engine/formats/fits/beam_file.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_planes.hpp"
#include "engine/formats/fits/sky_regrid.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/sky/smooth_image.hpp"

namespace uvsplat {
namespace {

/// How far beyond its planes' frequencies a file is trusted to scale.
constexpr double max_scaling = 1.25;

/// That of a circle as large as all that is above half the peak.
double half_power_width_rad(const HostImage& image) {
  const float half = std::ranges::max(image.pixels) / 2;
  const auto above = std::ranges::count_if(image.pixels, [&](float value) { return value > half; });
  return 2 * std::sqrt(static_cast<double>(above) / pi) * image.geometry.scale_rad;
}

/// Cubic inside the image. Past its edge it fades, since a step would need a boundless kernel.
double interpolate_pattern(const HostImage& image, double width_rad, Point place) {
  const ImageGeometry& geometry = image.geometry;
  const double inner_x = std::clamp<double>(place.x, 0, geometry.width - 1);
  const double inner_y = std::clamp<double>(place.y, 0, geometry.height - 1);
  const int column = std::clamp(static_cast<int>(inner_x), 1, geometry.width - 3);
  const int row = std::clamp(static_cast<int>(inner_y), 1, geometry.height - 3);
  const auto across = cubic_weights(static_cast<float>(inner_x - column));
  const auto down = cubic_weights(static_cast<float>(inner_y - row));
  double value = 0;
  for (int j = 0; j < 4; ++j) {
    for (int i = 0; i < 4; ++i)
      value += down[j] * across[i] * image.at(column + i - 1, row + j - 1);
  }
  const double widths_outside =
      std::hypot(place.x - inner_x, place.y - inner_y) * geometry.scale_rad / width_rad;
  return widths_outside > 0 ? value * std::exp(-4 * widths_outside * widths_outside) : value;
}

}  // namespace

BeamFile::BeamFile(std::filesystem::path path, const std::vector<Product>& products)
    : path_(std::move(path)) {
  const FitsPlaneReader reader(path_);
  const FitsPlanes file = reader.list();
  if (!file.sky || std::min(file.geometry.width, file.geometry.height) < 4) {
    reject_input(path_,
                 "is no beam on the sky; give it axes RA and DEC with a pixel size, and at least "
                 "4 x 4 pixels");
  }
  const SkyMap& sky = *file.sky;
  constexpr double tolerance_pixels = 1e-3;
  UprightGrid grid = own_grid(sky, file.geometry);
  const bool upright = misfit_pixels(sky, grid) <= tolerance_pixels;
  if (!upright) grid = grid_around(sky, file.geometry, sky.reference());
  std::tie(reference_x_, reference_y_) = std::tie(grid.reference.x, grid.reference.y);
  const bool only_i =
      std::ranges::count(file.planes, Product::i, &FitsPlane::product) == std::ssize(file.planes);
  for (const Product product : only_i ? std::vector{Product::i} : products) {
    std::vector<Plane>& planes = planes_[product];
    for (const FitsPlane& listed : file.planes) {
      if (fits_code(listed.product) != fits_code(product)) continue;
      Plane& plane = planes.emplace_back(listed.frequency_hz.value_or(0), reader.read(listed));
      if (upright) zero_beyond_horizon(plane.image);
      plane.width_rad = half_power_width_rad(plane.image);
      if (!upright && plane.width_rad > 0) {
        plane.image = regrid(sky, grid, 0, [&](Point place) {
          return static_cast<float>(interpolate_pattern(plane.image, plane.width_rad, place));
        });
        plane.width_rad = half_power_width_rad(plane.image);
      }
      if (plane.width_rad > 0) continue;
      reject_input(path_, fmt::format("plane {} is nowhere positive; give a power pattern that "
                                      "peaks at 1",
                                      listed.index));
    }
    if (planes.empty()) {
      reject_input(path_, fmt::format("has no beam for {}; give one for each product of --pol, or "
                                      "for Stokes I alone",
                                      name_of(product)));
    }
    std::ranges::sort(planes, {}, &Plane::hz);
  }
}

void BeamFile::check_covers(double lowest_hz, double highest_hz) const {
  const std::vector<Plane>& planes = planes_.begin()->second;
  const double first_hz = planes.front().hz;
  const double last_hz = planes.back().hz;
  if (last_hz <= 0 || (lowest_hz * max_scaling >= first_hz && highest_hz <= last_hz * max_scaling))
    return;
  reject_input(path_, fmt::format("its beams, from {} to {}, do not cover the data's frequencies, "
                                  "{} to {}; give planes within {:g} % of them, or select fewer "
                                  "channels",
                                  format_frequency(first_hz), format_frequency(last_hz),
                                  format_frequency(lowest_hz), format_frequency(highest_hz),
                                  100 * (max_scaling - 1)));
}

double BeamFile::power_in(const Plane& plane, double hz, double east, double north) const {
  const double pixels_per_rad = plane.stretch(hz) / plane.image.geometry.scale_rad;
  return interpolate_pattern(
      plane.image, plane.width_rad,
      {reference_x_ - east * pixels_per_rad, reference_y_ + north * pixels_per_rad});
}

double BeamFile::power(Product product, double hz, double east, double north) const {
  const std::vector<Plane>& planes =
      planes_.size() == 1 ? planes_.begin()->second : planes_.at(product);
  const auto above = std::ranges::lower_bound(planes, hz, {}, &Plane::hz);
  if (above == planes.end()) return power_in(planes.back(), hz, east, north);
  if (above == planes.begin()) return power_in(*above, hz, east, north);
  const Plane& below = *std::prev(above);
  return std::lerp(power_in(below, hz, east, north), power_in(*above, hz, east, north),
                   (hz - below.hz) / (above->hz - below.hz));
}

double BeamFile::width_rad(double hz) const {
  double narrowest = std::numeric_limits<double>::infinity();
  for (const auto& [product, planes] : planes_) {
    for (const Plane& plane : planes)
      narrowest = std::min(narrowest, plane.width_rad / plane.stretch(hz));
  }
  return narrowest;
}

}  // namespace uvsplat
