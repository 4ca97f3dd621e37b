#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <string_view>
#include <vector>

#include "engine/core/parallel.hpp"

// Checks of a caller's arguments. Each throws a UsageError that names the argument.

namespace uvsplat {

void check_size(std::string_view name, std::size_t size, std::size_t expected);
[[noreturn]] void reject_not_finite(std::string_view name, std::size_t index);

/// The greatest of magnitude(0) … magnitude(count − 1), which must all be finite.
template <class Magnitude>
double largest_magnitude(std::string_view name, std::size_t count, Magnitude&& magnitude) {
  constexpr std::size_t block = std::size_t{1} << 17;
  std::vector<double> largest(count / block + 1);
  parallel_blocks(count, block, [&](std::size_t first, std::size_t end) {
    double most = 0;
    for (std::size_t i = first; i < end; ++i) {
      const double value = magnitude(i);
      if (value <= most) continue;
      if (!(value <= std::numeric_limits<double>::max())) reject_not_finite(name, i);
      most = value;
    }
    largest[first / block] = most;
  });
  return std::ranges::max(largest);
}

/// Runs `work`, and takes the dashes off any options that its UsageError names.
void in_library_words(const std::function<void()>& work);

}  // namespace uvsplat
