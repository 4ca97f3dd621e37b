#include "compute/cpu/batch_fft.hpp"

#include <cmath>
#include <span>
#include <stdexcept>

#include "engine/core/phasor.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/batch_fft.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "compute/cpu/complex_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

HWY_INLINE void butterfly(ComplexLanes (&x)[2]) {
  const ComplexLanes difference = x[0] - x[1];
  x[0] = x[0] + x[1];
  x[1] = difference;
}

HWY_INLINE void butterfly(ComplexLanes (&x)[3]) {
  const ComplexLanes sum = x[1] + x[2];
  const ComplexLanes middle = add_scaled(x[0], Set(float_tag, -0.5F), sum);
  const ComplexLanes side = scaled(x[1] - x[2], Set(float_tag, 0.8660254037844386F));
  x[0] = x[0] + sum;
  x[1] = minus_i(middle, side);
  x[2] = plus_i(middle, side);
}

HWY_INLINE void butterfly(ComplexLanes (&x)[4]) {
  const ComplexLanes even_sum = x[0] + x[2], even_difference = x[0] - x[2];
  const ComplexLanes odd_sum = x[1] + x[3], odd_difference = x[1] - x[3];
  x[0] = even_sum + odd_sum;
  x[1] = minus_i(even_difference, odd_difference);
  x[2] = even_sum - odd_sum;
  x[3] = plus_i(even_difference, odd_difference);
}

HWY_INLINE void butterfly(ComplexLanes (&x)[5]) {
  // Of a fifth and two fifths of a turn.
  const auto cos_1 = Set(float_tag, 0.30901699437494745F);
  const auto cos_2 = Set(float_tag, -0.8090169943749473F);
  const auto sin_1 = Set(float_tag, 0.9510565162951535F);
  const auto sin_2 = Set(float_tag, 0.5877852522924732F);
  const ComplexLanes sum_1 = x[1] + x[4], difference_1 = x[1] - x[4];
  const ComplexLanes sum_2 = x[2] + x[3], difference_2 = x[2] - x[3];
  const ComplexLanes middle_1 = add_scaled(add_scaled(x[0], cos_1, sum_1), cos_2, sum_2);
  const ComplexLanes middle_2 = add_scaled(add_scaled(x[0], cos_2, sum_1), cos_1, sum_2);
  const ComplexLanes side_1 = add_scaled(scaled(difference_1, sin_1), sin_2, difference_2);
  const ComplexLanes side_2 = add_scaled(scaled(difference_1, sin_2), Neg(sin_1), difference_2);
  x[0] = x[0] + sum_1 + sum_2;
  x[1] = minus_i(middle_1, side_1);
  x[2] = minus_i(middle_2, side_2);
  x[3] = plus_i(middle_2, side_2);
  x[4] = plus_i(middle_1, side_1);
}

HWY_INLINE void butterfly(ComplexLanes (&x)[8]) {
  ComplexLanes even[4]{x[0], x[2], x[4], x[6]};
  ComplexLanes odd[4]{x[1], x[3], x[5], x[7]};
  butterfly(even);
  butterfly(odd);
  const auto root_half = Set(float_tag, 0.7071067811865476F);
  // An eighth of a turn is (1 − i) √½, and three eighths are −(1 + i) √½.
  const ComplexLanes first = minus_i(odd[1], odd[1]);
  const ComplexLanes third = plus_i(odd[3], odd[3]);
  x[0] = even[0] + odd[0];
  x[4] = even[0] - odd[0];
  x[1] = add_scaled(even[1], root_half, first);
  x[5] = add_scaled(even[1], Neg(root_half), first);
  x[2] = minus_i(even[2], odd[2]);
  x[6] = plus_i(even[2], odd[2]);
  x[3] = add_scaled(even[3], Neg(root_half), third);
  x[7] = add_scaled(even[3], root_half, third);
}

template <int Radix, bool Twiddled>
HWY_INLINE void transform_group(float* first, std::size_t span, const float* twiddles) {
  ComplexLanes x[Radix];
#pragma GCC unroll 8
  for (int r = 0; r < Radix; ++r) x[r] = load_element(first, r * span);
  butterfly(x);
#pragma GCC unroll 8
  for (int r = 0; r < Radix; ++r) {
    if (Twiddled && r > 0) {
      x[r] = x[r] *
             ComplexLanes{Set(float_tag, twiddles[2 * r - 2]), Set(float_tag, twiddles[2 * r - 1])};
    }
    store_element(x[r], first, r * span);
  }
}

template <int Radix>
void run_pass(const BatchFft::Pass& pass, float* elements, std::size_t count) {
  const std::size_t span = pass.span;
  const float* const twiddles = pass.twiddles.data();
  for (std::size_t start = 0; start < count; start += Radix * span) {
    float* const block = elements + start * element_floats;
    transform_group<Radix, false>(block, span, nullptr);
    for (std::size_t i = 1; i < span; ++i)
      transform_group<Radix, true>(block + i * element_floats, span,
                                   twiddles + 2 * (Radix - 1) * i);
  }
}

void run_any_pass(const BatchFft::Pass& pass, float* elements, std::size_t count) {
  switch (pass.radix) {
    case 2:
      return run_pass<2>(pass, elements, count);
    case 3:
      return run_pass<3>(pass, elements, count);
    case 4:
      return run_pass<4>(pass, elements, count);
    case 5:
      return run_pass<5>(pass, elements, count);
    default:
      return run_pass<8>(pass, elements, count);
  }
}

/// Depth first, so that all but the first few passes work within the first-level cache.
void transform_block(std::span<const BatchFft::Pass> passes, float* elements) {
  constexpr std::size_t cached_elements = (24 << 10) / (sizeof(float) * element_floats);
  const BatchFft::Pass& first = passes.front();
  const std::size_t count = static_cast<std::size_t>(first.radix) * first.span;
  if (count <= cached_elements) {
    for (const BatchFft::Pass& pass : passes) run_any_pass(pass, elements, count);
    return;
  }
  run_any_pass(first, elements, count);
  for (std::size_t start = 0; start < count; start += first.span)
    transform_block(passes.subspan(1), elements + start * element_floats);
}

void transform_batch(const std::vector<BatchFft::Pass>& passes, float* elements) {
  if (!passes.empty()) transform_block(passes, elements);
}

auto* batch_transform() {
  return transform_batch;
}

int lanes_of_batch() {
  return float_lanes;
}

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::cpu {
namespace {

/// The last pass needs no twiddles, so it gets the largest radix.
int first_radix(int length) {
  if (length % 5 == 0) return 5;
  if (length % 3 == 0) return 3;
  const int bits = std::countr_zero(static_cast<unsigned>(length));
  return bits == 1 ? 2 : bits % 3 == 0 ? 8 : 4;
}

}  // namespace

HWY_EXPORT(batch_transform);
HWY_EXPORT(lanes_of_batch);

BatchFft::BatchFft(int length) : transform_(HWY_DYNAMIC_DISPATCH(batch_transform)()) {
  if (!has_length(length)) throw std::logic_error("no batched transform has this length");
  places_ = {0};
  places_.reserve(length);
  for (int block = length; block > 1; block = passes_.back().span) {
    const int radix = first_radix(block);
    Pass& pass = passes_.emplace_back(Pass{radix, block / radix});
    pass.twiddles.reserve(2 * static_cast<std::size_t>(block));
    for (int i = 0; i < pass.span; ++i) {
      for (int r = 1; r < radix; ++r) {
        const std::complex<double> twiddle = phasor<double>(-1.0 * i * r / block);
        pass.twiddles.push_back(static_cast<float>(twiddle.real()));
        pass.twiddles.push_back(static_cast<float>(twiddle.imag()));
      }
    }
    const std::size_t known = places_.size();
    for (std::size_t k = known; k < known * radix; ++k)
      places_.push_back(places_[k - known] + pass.span);
  }
}

bool BatchFft::has_length(int length) {
  for (const int prime : {2, 3, 5}) {
    while (length > 0 && length % prime == 0) length /= prime;
  }
  return length == 1;
}

int batch_lanes() {
  return HWY_DYNAMIC_DISPATCH(lanes_of_batch)();
}

}  // namespace uvsplat::cpu
#endif
