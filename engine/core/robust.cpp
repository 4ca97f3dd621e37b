#include "engine/core/robust.hpp"

#include <algorithm>
#include <cmath>

namespace uvsplat {
namespace {

constexpr double sigma_per_median_deviation = 1.4826;

/// Reorders the values.
float median(std::vector<float>& values) {
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, upper);
  if (values.size() % 2 == 1) return *upper;
  return *upper / 2 + *std::max_element(values.begin(), upper) / 2;
}

}  // namespace

double robust_sigma(std::vector<float> values) {
  if (values.empty()) return 0;
  const float centre = median(values);
  for (float& value : values) value = std::abs(value - centre);
  return sigma_per_median_deviation * median(values);
}

}  // namespace uvsplat
