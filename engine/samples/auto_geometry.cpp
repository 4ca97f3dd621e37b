#include "engine/samples/auto_geometry.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/core/units.hpp"

namespace uvsplat {

double round_angle_down(double radians) {
  const double unit = radians >= degree_rad        ? degree_rad
                      : radians >= 60 * arcsec_rad ? 60 * arcsec_rad
                                                   : arcsec_rad;
  const double decade = unit * std::pow(10, std::floor(std::log10(radians / unit)));
  for (const double step : {8.0, 6.0, 5.0, 4.0, 3.0, 2.5, 2.0, 1.5}) {
    if (step * decade <= radians) return step * decade;
  }
  return decade;
}

double suggest_scale_rad(double longest_uv) {
  return round_angle_down(std::min(0.25 / longest_uv, degree_rad));
}

double suggest_field_rad(const SampleSet& samples, double longest_uv) {
  const double same_site = std::pow(longest_uv / 1000, 2);
  double shortest = longest_uv * longest_uv;
  for (const SampleChunk& chunk : samples) {
    for_each_sample(chunk, [&](std::size_t /*index*/, const Uvw& uvw) {
      const double squared = uvw.u * uvw.u + uvw.v * uvw.v;
      if (squared > same_site && squared < shortest) shortest = squared;
    });
  }
  // Two radians of direction cosine span the whole sky.
  return std::min(2 / std::sqrt(shortest), 2.0);
}

int suggest_size(double field_rad, double scale_rad, int max_size) {
  constexpr double sky_and_margin = 2.1;
  int size = 256;
  while (size < max_size && size * scale_rad < field_rad)
    size += std::max(
        128, static_cast<int>(std::bit_floor(static_cast<unsigned>(size))) / (size < 2048 ? 2 : 4));
  return static_cast<int>(std::min<double>(size, 2 * std::ceil(sky_and_margin / 2 / scale_rad)));
}

}  // namespace uvsplat
