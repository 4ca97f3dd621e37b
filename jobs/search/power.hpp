#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/samples/samples.hpp"

namespace uvsplat::search {

/// In each part, real and imaginary: 1 for noise that is as its weight promises.
inline float power_of(Complex value, float weight) {
  return weight * (value.real() * value.real() + value.imag() * value.imag()) / 2;
}

/// A channel's power in one integration is cut to this many times the noise's. Rejecting it would
/// also lose the brightest bursts.
inline constexpr float max_power = 16;

/// What that cut multiplies the samples by.
inline float limiter_for(float power) {
  return power > max_power ? std::sqrt(max_power / power) : 1;
}

inline float median_of_positive(std::vector<float> values) {
  std::erase_if(values, [](float value) { return !(value > 0); });
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// The ratio to the typical power that the mean power of `count` samples of noise does not reach.
inline float outlying_ratio(double count) {
  constexpr double min_ratio = 2;
  return static_cast<float>(std::max(min_ratio, 1 + 6 / std::sqrt(count) + 12 / count));
}

struct MeanPower {
  float sum = 0;
  int count = 0;

  void add(float power) {
    sum += power;
    ++count;
  }
  float mean() const { return count > 0 ? sum / static_cast<float>(count) : 0; }
};

}  // namespace uvsplat::search
