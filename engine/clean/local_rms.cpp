#include "engine/clean/local_rms.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include "engine/core/parallel.hpp"
#include "engine/formats/fits/fits_planes.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

constexpr double blocks_in_window = 8;
constexpr int max_blocks_across = 256;
constexpr float share_of_minimum = 0.3F;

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

/// The least pixel of each block.
BlockImage block_minima(const HostImage& image, int side) {
  BlockImage minima(image.geometry, side);
  std::ranges::fill(minima.values, std::numeric_limits<float>::infinity());
  parallel_for(minima.rows, [&](std::size_t task) {
    const auto row = static_cast<int>(task);
    for (int y = row * side; y < std::min((row + 1) * side, image.geometry.height); ++y) {
      for (int x = 0; x < image.geometry.width; ++x)
        minima.at(x / side, row) = std::min(minima.at(x / side, row), image.at(x, y));
    }
  });
  return minima;
}

/// Raises each rms to a share of the size of the least pixel in a square window about it.
void raise_to_minima(BlockImage& rms, const BlockImage& minima, double width_in_blocks) {
  const auto reach = static_cast<int>(std::min<double>(width_in_blocks / 2, max_blocks_across));
  for (int row = 0; row < rms.rows; ++row) {
    for (int column = 0; column < rms.columns; ++column) {
      float least = minima.at(column, row);
      for (int y = std::max(row - reach, 0); y <= std::min(row + reach, rms.rows - 1); ++y) {
        for (int x = std::max(column - reach, 0); x <= std::min(column + reach, rms.columns - 1);
             ++x)
          least = std::min(least, minima.at(x, y));
      }
      float& own = rms.at(column, row);
      if (own > 0 && std::isfinite(least)) own = std::max(own, share_of_minimum * std::abs(least));
    }
  }
}

}  // namespace

LocalRms::LocalRms(Backend& backend, const ImageGeometry& geometry, double window_pixels,
                   LocalRmsSettings settings)
    : backend_(backend),
      window_pixels_(window_pixels),
      settings_(std::move(settings)),
      rms_(geometry, block_side(geometry, window_pixels_)),
      weight_(backend.make_image(geometry)) {
  if (!settings_.image.empty() && !settings_.pixels)
    throw std::logic_error("the map of the noise was not read");
}

void LocalRms::measure(const Image& residual) {
  if (settings_.pixels) return;
  const double width_in_blocks = window_pixels_ / rms_.side;
  rms_ = smoothed(smoothed(backend_.mean_squares(residual, rms_.side), width_in_blocks, true),
                  width_in_blocks, false);
  for (float& value : rms_.values) value = std::sqrt(value);
  if (settings_.method == LocalRmsMethod::rms_with_min) {
    HostImage copy;
    raise_to_minima(rms_, block_minima(backend_.view(residual, copy), rms_.side), width_in_blocks);
  }
  floor_jy_.reset();
}

double LocalRms::lowest_jy() const {
  const std::span<const float> levels = settings_.pixels
                                            ? std::span<const float>(settings_.pixels->pixels)
                                            : std::span<const float>(rms_.values);
  double lowest = std::numeric_limits<double>::infinity();
  for (const float rms : levels) {
    if (rms > 0) lowest = std::min<double>(lowest, rms);
  }
  return lowest;
}

double LocalRms::stated_noise_jy() const {
  if (!settings_.pixels && settings_.method == LocalRmsMethod::rms) return 0;
  const double lowest = lowest_jy();
  return std::isfinite(lowest) ? lowest : 0;
}

const Image& LocalRms::weight(double floor_jy) {
  if (floor_jy_ == floor_jy) return *weight_;
  const double lowest = std::max(lowest_jy(), floor_jy);
  const auto weight_of = [&](float rms) {
    return rms > lowest ? static_cast<float>(std::pow(lowest / rms, settings_.strength)) : 1.0F;
  };
  if (settings_.pixels) {
    HostImage weights(weight_->geometry());
    std::ranges::transform(settings_.pixels->pixels, weights.pixels.begin(),
                           [&](float rms) { return rms > 0 ? weight_of(rms) : 0; });
    zero_beyond_horizon(weights);
    backend_.upload(weights, *weight_);
  } else {
    BlockImage weights = rms_;
    std::ranges::transform(rms_.values, weights.values.begin(), weight_of);
    backend_.interpolate(weights, *weight_);
  }
  floor_jy_ = floor_jy;
  return *weight_;
}

HostImage read_rms_image(const std::filesystem::path& path) {
  const FitsPlaneReader reader(path);
  HostImage image = reader.read(reader.only_plane());
  const auto [least, most] = std::ranges::minmax(image.pixels);
  if (least < 0 || most == 0) {
    reject_input(path, fmt::format("--local-rms-image has {}; give a map of the noise in Jy/beam",
                                   least < 0 ? "negative pixels" : "no pixel above zero"));
  }
  return image;
}

}  // namespace uvsplat
