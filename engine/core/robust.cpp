#include "engine/core/robust.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numeric>

namespace uvsplat {
namespace {

constexpr double sigma_per_median_deviation = 1.4826;
constexpr int rank_bin_bits = 13;

/// Bins are in the order of their values.
std::uint32_t rank_bin(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return (bits ^ (-(bits >> 31) | 1U << 31)) >> (32 - rank_bin_bits);
}

/// A histogram narrows the search to a few of the values, several times sooner than partitions do.
float median(const std::vector<float>& values) {
  std::vector<std::size_t> counts(1 << rank_bin_bits);
  for (const float value : values) ++counts[rank_bin(value)];
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  const auto bin_at = [&](std::size_t rank) {
    return static_cast<std::uint32_t>(std::ranges::upper_bound(counts, rank) - counts.begin());
  };
  const std::uint32_t first = bin_at((values.size() - 1) / 2);
  const std::uint32_t more = bin_at(values.size() / 2) - first;
  const std::size_t below = first == 0 ? 0 : counts[first - 1];
  // Each value is stored and few are kept, which leaves no branch to mispredict.
  std::vector<float> middle(counts[first + more] - below + 1);
  std::size_t kept = 0;
  for (const float value : values) {
    middle[kept] = value;
    kept += rank_bin(value) - first <= more ? 1 : 0;
  }
  middle.pop_back();
  const auto upper = middle.begin() + static_cast<std::ptrdiff_t>(values.size() / 2 - below);
  std::ranges::nth_element(middle, upper);
  if (values.size() % 2 == 1) return *upper;
  return *upper / 2 + *std::max_element(middle.begin(), upper) / 2;
}

}  // namespace

double robust_sigma(std::vector<float> values) {
  if (values.empty()) return 0;
  const float centre = median(values);
  for (float& value : values) value = std::abs(value - centre);
  return sigma_per_median_deviation * median(values);
}

}  // namespace uvsplat
