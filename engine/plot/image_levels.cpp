#include "engine/plot/image_levels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace uvsplat {
namespace {

constexpr float blank_pixel = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr std::size_t sample_size = 40000;
constexpr double sigmas_per_median_deviation = 1.4826;

double median_of(std::vector<double>& values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// A step that shares no factor with the width visits every column.
std::size_t sampling_step(const ImageGeometry& geometry) {
  std::size_t step = geometry.pixels() / sample_size + 1;
  while (std::gcd(step, static_cast<std::size_t>(geometry.width)) != 1) ++step;
  return step;
}

}  // namespace

void copy_visible_row(const HostImage& image, int y, std::span<float> row) {
  const ImageGeometry& geometry = image.geometry;
  const float* pixels = &image.pixels[static_cast<std::size_t>(y) * geometry.width];
  for (std::size_t x = 0; x < row.size(); ++x) {
    row[x] = std::abs(pixels[x]) < infinity ? pixels[x] : blank_pixel;
  }
  fill_beyond_horizon(geometry, y, row.data(), blank_pixel);
}

ImageLevels measure_levels(const HostImage& image) {
  if (image.pixels.empty()) return {};
  const std::size_t width = image.geometry.width;
  const std::size_t step = sampling_step(image.geometry);
  // Extremes are kept for each column, because that loop vectorises and a running one does not.
  std::vector<float> lowest(width, infinity);
  std::vector<float> highest(width, -infinity);
  std::vector<float> row(width);
  std::vector<double> sample;
  std::size_t next = 0;
  for (int y = 0; y < image.geometry.height; ++y, next -= width) {
    copy_visible_row(image, y, row);
    for (std::size_t x = 0; x < width; ++x) {
      lowest[x] = std::min(lowest[x], row[x]);
      highest[x] = std::max(highest[x], row[x]);
    }
    for (; next < width; next += step) {
      if (!std::isnan(row[next])) sample.push_back(row[next]);
    }
  }

  ImageLevels levels{std::ranges::min(lowest), std::ranges::max(highest)};
  if (levels.minimum > levels.maximum) return {};
  levels.median = sample.empty() ? levels.minimum : median_of(sample);
  std::vector<double> heights;
  heights.reserve(sample.size());
  for (const double value : sample) heights.push_back(std::abs(value - levels.median));
  levels.noise = sigmas_per_median_deviation * median_of(heights);
  std::erase_if(heights,
                [&](double height) { return height <= significant_sigmas * levels.noise; });
  levels.emission = median_of(heights);
  return levels;
}

std::pair<double, double> percentile_limits(const HostImage& image, double percent) {
  const std::size_t width = image.geometry.width;
  const std::size_t step = sampling_step(image.geometry);
  std::vector<float> sample;
  for (std::size_t i = 0; i < image.pixels.size(); i += step) {
    const bool on_sky =
        image.geometry.on_sky(static_cast<int>(i % width), static_cast<int>(i / width));
    if (on_sky && std::isfinite(image.pixels[i])) sample.push_back(image.pixels[i]);
  }
  if (sample.empty()) return {};
  const auto at = [&](double fraction) {
    const auto place =
        sample.begin() + std::lround(fraction * static_cast<double>(sample.size() - 1));
    std::nth_element(sample.begin(), place, sample.end());
    return *place;
  };
  const double tail = (1 - percent / 100) / 2;
  return {at(tail), at(1 - tail)};
}

}  // namespace uvsplat
