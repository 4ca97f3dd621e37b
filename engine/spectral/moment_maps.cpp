#include "engine/spectral/moment_maps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/core/robust.hpp"

namespace uvsplat {
namespace {

constexpr float no_value = std::numeric_limits<float>::quiet_NaN();

/// In multiples of the noise: what is surely emission, and what may join it.
struct Levels {
  float seed;
  float growth;
};
constexpr Levels smoothed_levels{5, 2};
/// Smoothing would drown a line that is narrow and compact.
constexpr Levels sharp_levels{6, 3};

constexpr double min_sigma_for_velocity = 3;

float noise_of(const HostImage& image, const HostImage& brightness) {
  constexpr std::size_t enough_pixels = 1 << 15;
  std::vector<float> values;
  for (std::size_t i = 0; i < image.pixels.size(); i += (image.pixels.size() / enough_pixels) | 1) {
    if (!std::isnan(brightness.pixels[i])) values.push_back(image.pixels[i]);
  }
  return static_cast<float>(robust_sigma(std::move(values)));
}

/// Marks the seeds, and every pixel that a path above the lower level joins to one.
void mark_islands(const HostImage& image, Levels levels, float noise, HostImage& mask) {
  const auto [width, height, scale_rad] = image.geometry;
  std::vector<char> seen(image.pixels.size());
  std::vector<std::size_t> waiting;
  const auto visit = [&](std::size_t pixel, float level) {
    if (image.pixels[pixel] > level * noise && std::exchange(seen[pixel], 1) == 0)
      waiting.push_back(pixel);
  };
  for (std::size_t i = 0; i < seen.size(); ++i) visit(i, levels.seed);
  while (!waiting.empty()) {
    const std::size_t pixel = waiting.back();
    waiting.pop_back();
    mask.pixels[pixel] = 1;
    const auto x = static_cast<int>(pixel % width);
    const auto y = static_cast<int>(pixel / width);
    if (x > 0) visit(pixel - 1, levels.growth);
    if (x + 1 < width) visit(pixel + 1, levels.growth);
    if (y > 0) visit(pixel - width, levels.growth);
    if (y + 1 < height) visit(pixel + width, levels.growth);
  }
}

}  // namespace

MomentMaps::MomentMaps(const ImageGeometry& geometry,
                       std::function<void(int, const HostImage&)> take_mask)
    : geometry_(geometry),
      take_mask_(std::move(take_mask)),
      sums_(geometry.pixels()),
      peak_(geometry) {
  std::ranges::fill(peak_.pixels, no_value);
}

void MomentMaps::add(MomentPlane plane) {
  if (present_) {
    sum_present(&plane);
    earlier_ = std::move(present_->smoothed);
  } else {
    origin_km_s_ = plane.velocity_km_s;
  }
  present_ = std::move(plane);
}

HostImage MomentMaps::find_emission(const MomentPlane* next, float noise) const {
  HostImage mask(geometry_);
  if (present_->brightness.pixels.empty()) return mask;
  HostImage hanning = present_->smoothed;
  for (const HostImage* side : {&earlier_, next != nullptr ? &next->smoothed : nullptr}) {
    for (std::size_t i = 0; side != nullptr && i < side->pixels.size(); ++i)
      hanning.pixels[i] += side->pixels[i] / 2;
  }
  mark_islands(hanning, smoothed_levels, noise_of(hanning, present_->brightness), mask);
  mark_islands(present_->flat, sharp_levels, noise, mask);
  return mask;
}

void MomentMaps::sum_present(const MomentPlane* next) {
  const float noise = noise_of(present_->flat, present_->brightness);
  HostImage mask = find_emission(next, noise);
  const double offset = present_->velocity_km_s - origin_km_s_;
  const double width = present_->width_km_s;
  range_km_s_ = {std::min(range_km_s_[0], offset - width / 2),
                 std::max(range_km_s_[1], offset + width / 2)};
  for (std::size_t i = 0; i < present_->brightness.pixels.size(); ++i) {
    const float value = present_->brightness.pixels[i];
    if (std::isnan(value)) {
      mask.pixels[i] = 0;
      continue;
    }
    if (std::isnan(peak_.pixels[i]) || value > peak_.pixels[i]) peak_.pixels[i] = value;
    if (mask.pixels[i] == 0) continue;
    auto& [zeroth, first, second, variance] = sums_[i];
    if (value != 0) variance += std::pow(noise * width * value / present_->flat.pixels[i], 2);
    zeroth += value * width;
    first += value * width * offset;
    second += value * width * offset * offset;
  }
  take_mask_(channel_++, mask);
}

Moments MomentMaps::finish() {
  if (present_) sum_present(nullptr);
  Moments maps{HostImage(geometry_), HostImage(geometry_), HostImage(geometry_), std::move(peak_)};
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    const auto [zeroth, first, second, noise_variance] = sums_[i];
    const double mean = first / zeroth;
    const double variance = second / zeroth - mean * mean;
    // Noise at the mask's edge can leave a sum that has no such mean or width.
    const bool has_mean = zeroth > min_sigma_for_velocity * std::sqrt(noise_variance) &&
                          mean >= range_km_s_[0] && mean <= range_km_s_[1];
    const bool has_width = has_mean && variance > -1e-12 * mean * mean;
    maps.integral.pixels[i] =
        std::isnan(maps.peak.pixels[i]) ? no_value : static_cast<float>(zeroth);
    maps.velocity.pixels[i] = has_mean ? static_cast<float>(origin_km_s_ + mean) : no_value;
    maps.dispersion.pixels[i] =
        has_width ? static_cast<float>(std::sqrt(std::max(variance, 0.0))) : no_value;
  }
  return maps;
}

}  // namespace uvsplat
