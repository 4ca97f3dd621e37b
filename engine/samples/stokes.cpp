#include "engine/samples/stokes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace uvsplat {
namespace {

using Mix = Hands::Mix;

struct Recipe {
  std::string_view first;
  std::string_view second = first;
  Mix mix = Mix::half_sum;
};

/// From XX = I + Q, XY = U + iV, RR = I + V and RL = Q + iU.
std::vector<Recipe> recipes_for(Product product) {
  using enum Hands::Mix;
  switch (product) {
    case Product::i:
      return {{"I"}, {"RR", "LL"}, {"XX", "YY"}, {"RR"}, {"LL"}, {"XX"}, {"YY"}};
    case Product::q:
      return {{"Q"}, {"XX", "YY", half_difference}, {"RL", "LR"}};
    case Product::u:
      return {{"U"}, {"XY", "YX"}, {"RL", "LR", half_difference_over_i}};
    case Product::v:
      return {{"V"}, {"XY", "YX", half_difference_over_i}, {"RR", "LL", half_difference}};
    case Product::xy:
    case Product::yx:
      return {{"XY", "YX"}, {"XY"}, {"YX"}};
    case Product::xy_i:
      return {{"XY", "YX", half_difference_over_i}, {"XY", "XY", over_i}, {"YX", "YX", times_i}};
    case Product::yx_i:
      return {{"YX", "XY", half_difference_over_i}, {"YX", "YX", over_i}, {"XY", "XY", times_i}};
    default:
      return {{name_of(product)}};
  }
}

bool subtracts(Mix mix) {
  return mix == Mix::half_difference || mix == Mix::half_difference_over_i;
}

/// Anticlockwise in the complex plane, after the hands are combined.
int quarter_turns(Mix mix) {
  if (mix == Mix::times_i) return 1;
  return mix == Mix::half_difference_over_i || mix == Mix::over_i ? -1 : 0;
}

bool is_finite(float number) {
  return std::abs(number) <= std::numeric_limits<float>::max();
}

/// Has no branch, so that it vectorises. `Stride` is zero when known at run time only.
template <std::size_t Stride>
void combine(const VisBlock& block, Hands hands, std::size_t first, std::size_t count,
             float* __restrict value, float* __restrict weight, SampleCounts& counts) {
  const std::size_t stride = Stride != 0 ? Stride : block.correlations.size();
  const std::size_t a = first * stride + hands.first;
  const std::size_t b = first * stride + hands.second;
  const auto* parts = reinterpret_cast<const float*>(block.value.data());
  const float* weights = block.weight.data();
  const std::uint8_t* flags = block.flag.data();
  const float factor = hands.single() ? 1 : 4;
  const float half = subtracts(hands.mix) ? -0.5F : 0.5F;

  std::uint32_t unflagged_count = 0;
  std::uint32_t weighted_count = 0;
  std::uint32_t kept_count = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t p = a + i * stride;
    const std::size_t q = b + i * stride;
    // Halving first cannot overflow, so the mean is finite exactly when both hands are.
    const float real = 0.5F * parts[2 * p] + half * parts[2 * q];
    const float imaginary = 0.5F * parts[2 * p + 1] + half * parts[2 * q + 1];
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
  const auto turn = static_cast<float>(quarter_turns(hands.mix));
  for (std::size_t i = 0; turn != 0 && i < count; ++i)
    value[2 * i + 1] = turn * std::exchange(value[2 * i], -turn * value[2 * i + 1]);
  counts[DropReason::flagged] += count - unflagged_count;
  counts[DropReason::bad_weight] += unflagged_count - weighted_count;
  counts[DropReason::not_finite] += weighted_count - kept_count;
  counts.kept += kept_count;
}

}  // namespace

std::optional<Hands> find_hands(const std::vector<std::string>& correlations, Product product) {
  for (const Recipe& recipe : recipes_for(product)) {
    const auto first = std::ranges::find(correlations, recipe.first);
    const auto second = std::ranges::find(correlations, recipe.second);
    if (first == correlations.end() || second == correlations.end()) continue;
    return Hands{static_cast<int>(first - correlations.begin()),
                 static_cast<int>(second - correlations.begin()), recipe.mix};
  }
  return {};
}

std::optional<Product> first_product_of(const std::vector<std::string>& correlations) {
  for (int i = 0; !is_imaginary(static_cast<Product>(i)); ++i) {
    if (find_hands(correlations, static_cast<Product>(i))) return static_cast<Product>(i);
  }
  return {};
}

std::string describe_needed(Product product) {
  if (product == Product::i) return "I, RR, LL, XX or YY";
  std::string text;
  for (const auto& [first, second, mix] : recipes_for(product)) {
    text += fmt::format("{}{}", text.empty() ? "" : ", or ", first);
    if (second != first) text += fmt::format(" and {}", second);
  }
  return text;
}

void find_remainders(const VisBlock& block, Hands hands, std::size_t first, std::size_t count,
                     const Complex* value, const float* weight, Complex* remainder) {
  using Exact = std::complex<double>;
  for (std::size_t i = 0; i < count; ++i) {
    const Complex* cell = &block.value[(first + i) * block.correlations.size()];
    const Exact a = cell[hands.first];
    const Exact b = cell[hands.second];
    Exact mixed = (subtracts(hands.mix) ? a - b : a + b) / 2.0;
    if (const double turn = quarter_turns(hands.mix); turn != 0)
      mixed = {-turn * mixed.imag(), turn * mixed.real()};
    remainder[i] = weight[i] > 0 ? Complex(mixed - Exact(value[i])) : Complex{};
  }
}

void form_product(const VisBlock& block, Hands hands, std::size_t first, std::size_t count,
                  Complex* value, float* weight, SampleCounts& counts) {
  auto* parts = reinterpret_cast<float*>(value);
  switch (block.correlations.size()) {
    case 1:
      return combine<1>(block, hands, first, count, parts, weight, counts);
    case 2:
      return combine<2>(block, hands, first, count, parts, weight, counts);
    case 4:
      return combine<4>(block, hands, first, count, parts, weight, counts);
    default:
      return combine<0>(block, hands, first, count, parts, weight, counts);
  }
}

}  // namespace uvsplat
