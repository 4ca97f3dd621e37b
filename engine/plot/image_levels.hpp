#pragma once

#include <span>
#include <utility>

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// The brightness scales of an image, from its finite pixels on the sky. All zero if it has none.
struct ImageLevels {
  double minimum = 0;
  double maximum = 0;
  double median = 0;
  double noise = 0;     ///< The standard deviation, from the median absolute deviation.
  double emission = 0;  ///< The typical height above the median of significant pixels, or zero.
};

/// Pixels this many times the noise from the median count as significant.
inline constexpr double significant_sigmas = 5;

/// The extremes are exact; the rest comes from an even sample of a large image.
ImageLevels measure_levels(const HostImage& image);

/// The values between which the central `percent` of the same pixels lie.
std::pair<double, double> percentile_limits(const HostImage& image, double percent);

/// Copies row y, with NaN for each pixel that is off the sky or not finite.
void copy_visible_row(const HostImage& image, int y, std::span<float> row);

}  // namespace uvsplat
