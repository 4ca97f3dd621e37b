#include "engine/samples/stokes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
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

// Compilers make slow work of a loop over single samples, with its strides and its bytes.
using Floats [[gnu::vector_size(16)]] = float;
using Masks [[gnu::vector_size(16)]] = std::int32_t;  ///< −1 for true.
using ComplexPair [[gnu::vector_size(16)]] = std::uint64_t;

Masks are_finite(Floats numbers) {
  return numbers * 0 == 0;
}

/// Forms four samples at a time, without a branch.
class Combiner {
 public:
  Combiner(const VisBlock& block, Hands hands)
      : values_(block.value.data()),
        weights_(block.weight.data()),
        flags_(block.flag.data()),
        stride_(block.correlations.size()),
        first_(hands.first),
        second_(hands.second),
        factor_(hands.single() ? 1 : 4),
        half_(subtracts(hands.mix) ? -0.5F : 0.5F) {}

  /// One to four samples, from this one on.
  [[gnu::always_inline]] void form(std::size_t sample, std::size_t count, Complex* value,
                                   float* weight) {
    const auto cell = [&](std::size_t lane) {
      return (sample + std::min(lane, count - 1)) * stride_;
    };
    const auto two_values = [&](std::size_t lane, std::size_t hand) {
      const auto bits = [&](std::size_t at) {
        return std::bit_cast<std::uint64_t>(values_[cell(at) + hand]);
      };
      return std::bit_cast<Floats>(ComplexPair{bits(lane), bits(lane + 1)});
    };
    const auto weights_of = [&](std::size_t hand) {
      const float* own = weights_ + hand;
      return Floats{own[cell(0)], own[cell(1)], own[cell(2)], own[cell(3)]};
    };
    const auto flag = [&](std::size_t lane) {
      return flags_[cell(lane) + first_] | flags_[cell(lane) + second_];
    };
    // Halving first cannot overflow, so the mean is finite exactly when both hands are.
    const Floats low = 0.5F * two_values(0, first_) + half_ * two_values(0, second_);
    const Floats high = 0.5F * two_values(2, first_) + half_ * two_values(2, second_);
    const Floats weight_p = weights_of(first_);
    const Floats weight_q = weights_of(second_);
    const Floats joint = factor_ * (weight_p < weight_q ? weight_p : weight_q);

    const Masks flags{flag(0), flag(1), flag(2), flag(3)};
    const Masks present = Masks{0, 1, 2, 3} < static_cast<int>(count);
    const Masks unflagged = (flags == 0) & present;
    const Masks weighted =
        unflagged & (joint > 0) & are_finite(joint) & are_finite(weight_p) & are_finite(weight_q);
    const Masks kept = weighted & are_finite(__builtin_shufflevector(low, high, 0, 2, 4, 6)) &
                       are_finite(__builtin_shufflevector(low, high, 1, 3, 5, 7));
    const Masks kept_low =
        std::bit_cast<Masks>(low) & __builtin_shufflevector(kept, kept, 0, 0, 1, 1);
    const Masks kept_high =
        std::bit_cast<Masks>(high) & __builtin_shufflevector(kept, kept, 2, 2, 3, 3);
    const Masks weights = std::bit_cast<Masks>(joint) & kept;
    std::memcpy(static_cast<void*>(value), &kept_low,
                std::min<std::size_t>(count, 2) * sizeof(Complex));
    if (count > 2)
      std::memcpy(static_cast<void*>(value + 2), &kept_high, (count - 2) * sizeof(Complex));
    std::memcpy(weight, &weights, count * sizeof(float));
    without_gain_ -= (flags == int{flag_without_gain}) & present;
    unflagged_ -= unflagged;
    weighted_ -= weighted;
    kept_ -= kept;
  }

  /// For the `formed` samples so far.
  void add_to(SampleCounts& counts, std::size_t formed) const {
    const auto sum = [](Masks lanes) -> std::uint64_t {
      return lanes[0] + lanes[1] + lanes[2] + lanes[3];
    };
    counts[DropReason::flagged] += formed - sum(unflagged_ + without_gain_);
    counts[DropReason::no_gain] += sum(without_gain_);
    counts[DropReason::bad_weight] += sum(unflagged_ - weighted_);
    counts[DropReason::not_finite] += sum(weighted_ - kept_);
    counts.kept += sum(kept_);
  }

 private:
  const Complex* values_;
  const float* weights_;
  const std::uint8_t* flags_;
  std::size_t stride_;
  std::size_t first_;
  std::size_t second_;
  float factor_;
  float half_;
  Masks without_gain_{};  ///< These four count for each lane.
  Masks unflagged_{};
  Masks weighted_{};
  Masks kept_{};
};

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
  Combiner combiner(block, hands);
  std::size_t done = 0;
  for (; done + 4 <= count; done += 4) combiner.form(first + done, 4, value + done, weight + done);
  if (done < count) combiner.form(first + done, count - done, value + done, weight + done);
  combiner.add_to(counts, count);
  const auto turn = static_cast<float>(quarter_turns(hands.mix));
  for (std::size_t i = 0; turn != 0 && i < count; ++i)
    value[i] = {-turn * value[i].imag(), turn * value[i].real()};
}

}  // namespace uvsplat
