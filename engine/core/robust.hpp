#pragma once

#include <algorithm>
#include <vector>

namespace uvsplat {

/// 1.4826 × the median absolute deviation from the median; 0 for no values.
double robust_sigma(std::vector<float> values);

/// The middle value, or the upper of two. There must be one, and they are reordered.
template <class Value>
Value upper_median(std::vector<Value>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace uvsplat
