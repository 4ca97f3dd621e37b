#include "engine/io/stokes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>

namespace uvsplat {
namespace {

bool is_finite(float number) {
  return std::abs(number) <= std::numeric_limits<float>::max();
}

/// Has no branch, so that it vectorises. `Stride` is zero when known at run time only.
template <std::size_t Stride>
void combine(const Cells& cells, std::size_t first, std::size_t count, float* __restrict value,
             float* __restrict weight, SampleCounts& counts) {
  const std::size_t stride = Stride != 0 ? Stride : cells.correlations;
  const std::size_t a = first * stride + cells.hands.first;
  const std::size_t b = first * stride + cells.hands.second;
  const auto* parts = reinterpret_cast<const float*>(cells.value.data());
  const float* weights = cells.weight.data();
  const std::uint8_t* flags = cells.flag.data();
  const float factor = cells.hands.single() ? 1 : 4;

  std::uint32_t unflagged_count = 0;
  std::uint32_t weighted_count = 0;
  std::uint32_t kept_count = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t p = a + i * stride;
    const std::size_t q = b + i * stride;
    // Halving first cannot overflow, so the mean is finite exactly when both hands are.
    const float real = 0.5F * parts[2 * p] + 0.5F * parts[2 * q];
    const float imaginary = 0.5F * parts[2 * p + 1] + 0.5F * parts[2 * q + 1];
    const float weight_p = weights[p];
    const float weight_q = weights[q];
    const float joint = factor * (weight_p < weight_q ? weight_p : weight_q);

    const std::uint32_t unflagged = (flags[p] | flags[q]) == 0;
    const std::uint32_t weighted =
        unflagged & (joint > 0) & is_finite(joint) & is_finite(weight_p) & is_finite(weight_q);
    const std::uint32_t kept = weighted & is_finite(real) & is_finite(imaginary);
    value[2 * i] = kept != 0 ? real : 0;
    value[2 * i + 1] = kept != 0 ? imaginary : 0;
    weight[i] = kept != 0 ? joint : 0;
    unflagged_count += unflagged;
    weighted_count += weighted;
    kept_count += kept;
  }
  counts[DropReason::flagged] += count - unflagged_count;
  counts[DropReason::bad_weight] += unflagged_count - weighted_count;
  counts[DropReason::not_finite] += weighted_count - kept_count;
  counts.kept += kept_count;
}

}  // namespace

std::optional<Hands> find_hands(const std::vector<std::string>& correlations) {
  constexpr auto choices =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"I", "I"},
                                                                    {"RR", "LL"},
                                                                    {"XX", "YY"},
                                                                    {"RR", "RR"},
                                                                    {"LL", "LL"},
                                                                    {"XX", "XX"},
                                                                    {"YY", "YY"}});
  for (const auto& [first_name, second_name] : choices) {
    const auto first = std::ranges::find(correlations, first_name);
    const auto second = std::ranges::find(correlations, second_name);
    if (first == correlations.end() || second == correlations.end()) continue;
    return Hands{static_cast<int>(first - correlations.begin()),
                 static_cast<int>(second - correlations.begin())};
  }
  return {};
}

void Cells::resize(std::size_t rows, std::size_t channels, int correlation_count) {
  correlations = correlation_count;
  uvw_m.resize(rows);
  value.resize(rows * channels * correlations);
  weight.resize(value.size());
  flag.resize(value.size());
}

void find_remainders(const Cells& cells, std::size_t first, std::size_t count, const Complex* value,
                     const float* weight, Complex* remainder) {
  using Exact = std::complex<double>;
  for (std::size_t i = 0; i < count; ++i) {
    const Complex* hands = &cells.value[(first + i) * cells.correlations];
    const Exact mean = (Exact(hands[cells.hands.first]) + Exact(hands[cells.hands.second])) / 2.0;
    remainder[i] = weight[i] > 0 ? Complex(mean - Exact(value[i])) : Complex{};
  }
}

void form_stokes_i(const Cells& cells, std::size_t first, std::size_t count, Complex* value,
                   float* weight, SampleCounts& counts) {
  auto* parts = reinterpret_cast<float*>(value);
  switch (cells.correlations) {
    case 1:
      return combine<1>(cells, first, count, parts, weight, counts);
    case 2:
      return combine<2>(cells, first, count, parts, weight, counts);
    case 4:
      return combine<4>(cells, first, count, parts, weight, counts);
    default:
      return combine<0>(cells, first, count, parts, weight, counts);
  }
}

}  // namespace uvsplat
