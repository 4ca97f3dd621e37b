#include "engine/clean/minor/scale_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "engine/clean/clean_settings.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::minor {
namespace {

/// Where the spectrum is cut off, in cycles across the scale.
constexpr double last_cycle = 16;
constexpr int spectrum_steps = 1024;
/// The smallest extended scale that is chosen, in beams.
constexpr double first_scale = 4;

int reach_of(const ScaleProfile& profile) {
  return static_cast<int>(profile.radius());
}

/// The sums of the profile's columns, from the middle one outwards, with a sum of 1 over both
/// sides.
std::vector<double> projection(const ScaleProfile& profile) {
  std::vector<double> sums(reach_of(profile) + 1);
  parallel_for(sums.size(), [&](std::size_t x) {
    for (std::size_t y = 0; y < sums.size(); ++y)
      sums[x] += (y == 0 ? 1 : 2) * profile(std::sqrt(static_cast<double>(x * x + y * y)));
  });
  const double total = 2 * std::accumulate(sums.begin(), sums.end(), 0.0) - sums[0];
  for (double& sum : sums) sum /= total;
  return sums;
}

/// How many steps from the centre the PSF falls to a half, or all the steps that there are.
double steps_to_half(Primitives& primitives, const Image& psf, Place step) {
  const ImageGeometry& geometry = psf.geometry();
  std::vector<Place> ray;
  for (Place at{geometry.centre_x(), geometry.centre_y()};
       at.x >= 0 && at.x < geometry.width && at.y >= 0; at = {at.x + step.x, at.y + step.y}) {
    ray.push_back(at);
  }
  const std::vector<float> values = primitives.values_at(psf, ray);
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] < 0.5F && values[i - 1] >= 0.5F)
      return static_cast<double>(i) - (0.5 - values[i]) / (values[i - 1] - values[i]);
  }
  return static_cast<double>(values.size());
}

}  // namespace

HostImage kernel_image(const ScaleProfile& profile, double scale_rad) {
  const int reach = reach_of(profile);
  HostImage image({2 * reach + 1, 2 * reach + 1, scale_rad});
  parallel_for(reach + 1, [&](std::size_t row) {
    const auto y = static_cast<int>(row);
    for (int x = 0; x <= reach; ++x) {
      const auto value = static_cast<float>(profile(std::sqrt(1.0 * x * x + 1.0 * y * y)));
      image.at(reach - x, reach - y) = image.at(reach + x, reach - y) = value;
      image.at(reach - x, reach + y) = image.at(reach + x, reach + y) = value;
    }
  });
  const double sum = std::accumulate(image.pixels.begin(), image.pixels.end(), 0.0);
  for (float& pixel : image.pixels) pixel = static_cast<float>(pixel / sum);
  return image;
}

RadialFilter kernel_spectrum(const ScaleProfile& profile) {
  if (profile.scale == 0) return {};
  const double last_frequency = std::min(last_cycle / profile.scale, 0.5);
  RadialFilter filter{spectrum_steps / last_frequency, std::vector<float>(spectrum_steps + 1)};
  // A slice through a spectrum is the spectrum of a projection.
  const std::vector<double> sums = projection(profile);
  for (int step = 0; step <= spectrum_steps; ++step) {
    const double radians = 2 * pi * step / filter.steps_per_cycle;
    double value = -sums[0];
    for (int x = 0; x < std::ssize(sums); ++x) value += 2 * sums[x] * std::cos(radians * x);
    filter.table[step] = static_cast<float>(value);
  }
  if (last_frequency < 0.5) filter.table.back() = 0;
  return filter;
}

RadialFilter squared(RadialFilter filter) {
  for (float& value : filter.table) value *= value;
  return filter;
}

double psf_width(Primitives& primitives, const Image& psf) {
  double width = max_image_side;
  for (const Place step : {Place{-1, 0}, {0, -1}, {-1, -1}, {1, -1}})
    width = std::min(width, 2 * steps_to_half(primitives, psf, step) * std::hypot(step.x, step.y));
  return std::max(width, 1.0);
}

std::vector<double> choose_scales(const Multiscale& multiscale, double beam_pixels,
                                  const ImageGeometry& geometry) {
  const int side = std::min(geometry.width, geometry.height);
  std::vector<double> scales = in_order(multiscale.scales);
  if (scales.empty()) {
    scales.push_back(0);
    for (int octave = 0; multiscale.max_scales == 0 || octave + 1 < multiscale.max_scales;
         ++octave) {
      const double scale = std::ldexp(std::round(first_scale * beam_pixels), octave);
      if (scale >= side / 2.0) break;
      scales.push_back(scale);
    }
  }
  if (scales.front() > side) {
    throw UsageError(fmt::format(
        "no scale fits an image of {} pixels; give --multiscale-scales a smaller one", side));
  }
  std::erase_if(scales, [&](double scale) { return scale > side; });
  return scales;
}

double scale_bias(double scale, double bias, double beam_pixels) {
  return scale == 0 ? 1 : std::pow(bias, -1 - std::log2(scale / (first_scale * beam_pixels)));
}

}  // namespace uvsplat::minor
