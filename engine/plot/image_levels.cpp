#include "engine/plot/image_levels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/core/robust.hpp"

namespace uvsplat {
namespace {

constexpr float blank_pixel = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr std::size_t sample_size = 40000;
constexpr double sigmas_per_median_deviation = 1.4826;

double median_of(std::vector<double>& values) {
  return values.empty() ? 0 : upper_median(values);
}

/// A step that shares no factor with the width visits every column.
std::size_t sampling_step(const ImageGeometry& geometry) {
  std::size_t step = geometry.pixels() / sample_size + 1;
  while (std::gcd(step, static_cast<std::size_t>(geometry.width)) != 1) ++step;
  return step;
}

/// Of the finite pixels on the sky.
std::vector<double> even_sample(const HostImage& image) {
  const std::size_t width = image.geometry.width;
  const std::size_t step = sampling_step(image.geometry);
  std::vector<double> sample;
  sample.reserve(sample_size);
  for (std::size_t i = 0; i < image.pixels.size(); i += step) {
    const bool on_sky =
        image.geometry.on_sky(static_cast<int>(i % width), static_cast<int>(i / width));
    if (on_sky && std::isfinite(image.pixels[i])) sample.push_back(image.pixels[i]);
  }
  return sample;
}

/// The minimum and the maximum, of the same pixels.
ImageLevels find_extremes(const HostImage& image) {
  constexpr int band_rows = 128;
  const std::size_t width = image.geometry.width;
  std::vector<float> minima((image.geometry.height + band_rows - 1) / band_rows);
  std::vector<float> maxima(minima.size());
  parallel_blocks(image.geometry.height, band_rows, [&](int first, int end) {
    // Extremes are kept for each column, because that loop vectorises and a running one does not.
    std::vector<float> lowest(width, infinity);
    std::vector<float> highest(width, -infinity);
    std::vector<float> row(width);
    for (int y = first; y < end; ++y) {
      copy_visible_row(image, y, row);
      for (std::size_t x = 0; x < row.size(); ++x) {
        lowest[x] = std::min(lowest[x], row[x]);
        highest[x] = std::max(highest[x], row[x]);
      }
    }
    minima[first / band_rows] = std::ranges::min(lowest);
    maxima[first / band_rows] = std::ranges::max(highest);
  });
  return {std::ranges::min(minima), std::ranges::max(maxima)};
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
  ImageLevels levels = find_extremes(image);
  if (levels.minimum > levels.maximum) return {};
  std::vector<double> sample = even_sample(image);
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
  std::vector<double> sample = even_sample(image);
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
