#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "compute/cpu/cpu_backend.hpp"
#include "engine/core/index_range.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::cpu {

/// Rows of about this many pixels make a task.
inline constexpr int band_pixels = 1 << 16;

/// The pixels of one row that are on the sky.
struct PixelRow {
  int y;
  IndexRange x;
  std::size_t start;  ///< The index of its pixel 0.
  const float* mask;  ///< The mask's row, if there is a mask.

  bool admits(int column) const { return mask == nullptr || mask[column] != 0; }
};

/// Settled by on_sky itself, so that every back end agrees with it about the horizon.
inline IndexRange sky_columns(const ImageGeometry& geometry, int y) {
  if (geometry.on_sky(0, y)) return {0, geometry.width};
  const int centre = geometry.centre_x();
  const double half_chord = std::sqrt(std::max(1 - std::pow(geometry.m(y), 2), 0.0));
  int reach = static_cast<int>(std::min<double>(half_chord / geometry.scale_rad + 1, centre));
  while (reach >= 0 && !geometry.on_sky(centre - reach, y)) --reach;
  if (reach < 0) return {};
  return {centre - reach, std::min(centre + reach + 1, geometry.width)};
}

/// Calls visit(row, result) for every row, with one Result for each band of rows. The bands are
/// fixed, so combining their results in order gives the same on any number of threads.
template <class Result, class Visitor>
std::vector<Result> scan_rows(const ImageGeometry& geometry, const Image* mask, Visitor&& visit) {
  const std::size_t band = std::max(band_pixels / geometry.width, 1);
  const float* marks = mask ? on_host(*mask).pixels.data() : nullptr;
  std::vector<Result> results((geometry.height + band - 1) / band);
  parallel_blocks(geometry.height, band, [&](std::size_t first, std::size_t end) {
    Result result{};
    for (auto y = static_cast<int>(first); y < static_cast<int>(end); ++y) {
      const std::size_t start = static_cast<std::size_t>(y) * geometry.width;
      visit(PixelRow{y, sky_columns(geometry, y), start, marks ? marks + start : nullptr}, result);
    }
    results[first / band] = std::move(result);
  });
  return results;
}

}  // namespace uvsplat::cpu
