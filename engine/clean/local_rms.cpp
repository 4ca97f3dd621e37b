#include "engine/clean/local_rms.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace uvsplat {
namespace {

constexpr double blocks_in_window = 8;
constexpr int max_blocks_across = 256;

int block_side(const ImageGeometry& geometry, double window_pixels) {
  const int longest = std::max(geometry.width, geometry.height);
  const int min_side = (longest + max_blocks_across - 1) / max_blocks_across;
  return static_cast<int>(std::clamp<double>(window_pixels / blocks_in_window, min_side, longest));
}

/// The Gaussian mean along one axis. Blocks of zero are off the sky, and take no part.
BlockImage smoothed(const BlockImage& blocks, double width_in_blocks, bool along_rows) {
  const int length = along_rows ? blocks.columns : blocks.rows;
  std::vector<double> taps(
      static_cast<std::size_t>(std::min<double>(2 * width_in_blocks + 1, length)));
  for (std::size_t i = 0; i < taps.size(); ++i)
    taps[i] = std::exp2(-std::pow(2 * static_cast<double>(i) / width_in_blocks, 2));
  const int reach = static_cast<int>(taps.size()) - 1;

  BlockImage result = blocks;
  for (int row = 0; row < blocks.rows; ++row) {
    for (int column = 0; column < blocks.columns; ++column) {
      const int centre = along_rows ? column : row;
      double sum = 0;
      double weight = 0;
      for (int i = std::max(centre - reach, 0); i <= std::min(centre + reach, length - 1); ++i) {
        const float value = along_rows ? blocks.at(i, row) : blocks.at(column, i);
        if (value <= 0 || !std::isfinite(value)) continue;
        sum += taps[std::abs(i - centre)] * value;
        weight += taps[std::abs(i - centre)];
      }
      result.at(column, row) = weight > 0 ? static_cast<float>(sum / weight) : 0;
    }
  }
  return result;
}

}  // namespace

LocalRms::LocalRms(Backend& backend, const ImageGeometry& geometry, double window_pixels)
    : backend_(backend),
      window_pixels_(window_pixels),
      rms_(geometry, block_side(geometry, window_pixels_)),
      weight_(backend.make_image(geometry)) {}

void LocalRms::measure(const Image& residual) {
  const double width_in_blocks = window_pixels_ / rms_.side;
  rms_ = smoothed(smoothed(backend_.mean_squares(residual, rms_.side), width_in_blocks, true),
                  width_in_blocks, false);
  for (float& value : rms_.values) value = std::sqrt(value);
  floor_jy_.reset();
}

const Image& LocalRms::weight(double floor_jy) {
  if (floor_jy_ == floor_jy) return *weight_;
  double lowest = std::numeric_limits<double>::infinity();
  for (const float rms : rms_.values) {
    if (rms > 0) lowest = std::min<double>(lowest, rms);
  }
  lowest = std::max(lowest, floor_jy);
  BlockImage weights = rms_;
  for (float& value : weights.values)
    value = value > lowest ? static_cast<float>(lowest / value) : 1;
  backend_.interpolate(weights, *weight_);
  floor_jy_ = floor_jy;
  return *weight_;
}

}  // namespace uvsplat
