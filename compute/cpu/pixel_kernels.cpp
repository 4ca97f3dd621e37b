#include "compute/cpu/pixel_kernels.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/pixel_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
constexpr Floats floats;
constexpr int lanes = hn::MaxLanes(floats);
constexpr float infinity = std::numeric_limits<float>::infinity();

HWY_INLINE auto admitted(const float* mask, int at, int end) {
  const auto inside = FirstN(floats, std::min(end - at, lanes));
  return mask ? And(inside, Ne(LoadU(floats, mask + at), Zero(floats))) : inside;
}

/// Magnitudes order as their bits do, and then a NaN is the largest of all.
HWY_INLINE auto magnitude_bits(hn::Vec<Floats> values) {
  return BitCast(hn::RebindToSigned<Floats>(), Abs(values));
}

HWY_INLINE float largest(hn::Vec<hn::RebindToSigned<Floats>> bits) {
  const auto capped = Min(bits, magnitude_bits(Set(floats, infinity)));
  return GetLane(BitCast(floats, MaxOfLanes(hn::RebindToSigned<Floats>(), capped)));
}

RowSums sum(const float* row, const float* mask, IndexRange x) {
  const hn::Repartition<double, Floats> doubles;
  auto magnitude = Zero(floats);
  auto maximum = Set(floats, -infinity);
  auto total = Zero(doubles);
  auto squares = Zero(doubles);
  RowSums sums;
  for (int at = x.begin; at < x.end; at += lanes) {
    const auto pixels = LoadU(floats, row + at);
    const auto inside = admitted(mask, at, x.end);
    const auto counted = And(inside, IsFinite(pixels));
    sums.pixels += CountTrue(floats, counted);
    sums.non_finite_pixels += CountTrue(floats, AndNot(counted, inside));
    const auto values = IfThenElseZero(counted, pixels);
    magnitude = Max(magnitude, Abs(values));
    maximum = IfThenElse(counted, Max(maximum, values), maximum);
    const auto low = PromoteTo(doubles, LowerHalf(values));
    const auto high = PromoteTo(doubles, UpperHalf(hn::Half<Floats>(), values));
    total = Add(total, Add(low, high));
    squares = Add(squares, MulAdd(low, low, Mul(high, high)));
  }
  sums.magnitude = GetLane(MaxOfLanes(floats, magnitude));
  sums.maximum = GetLane(MaxOfLanes(floats, maximum));
  sums.sum = GetLane(SumOfLanes(doubles, total));
  sums.sum_of_squares = GetLane(SumOfLanes(doubles, squares));
  return sums;
}

float magnitude(const float* row, const float* mask, IndexRange x) {
  auto bits = magnitude_bits(Zero(floats));
  int at = x.begin;
  for (; !mask && at + lanes <= x.end; at += lanes)
    bits = Max(bits, magnitude_bits(LoadU(floats, row + at)));
  for (; at < x.end; at += lanes) {
    bits = Max(bits,
               magnitude_bits(IfThenElseZero(admitted(mask, at, x.end), LoadU(floats, row + at))));
  }
  return largest(bits);
}

void subtract(float* row, const float* psf_row, int shift, IndexRange x, float flux) {
  int at = x.begin;
  for (; at + lanes <= x.end; at += lanes) {
    const auto psf = LoadU(floats, psf_row + (at + shift));
    StoreU(NegMulAdd(Set(floats, flux), psf, LoadU(floats, row + at)), floats, row + at);
  }
  for (; at < x.end; ++at) row[at] -= flux * psf_row[at + shift];
}

/// `entries` begins at a whole vector, and ends at one or at the end of the list. The PSF is a
/// patch, whose pixels an int can count.
float subtract_listed(PixelList& list, IndexRange entries, const HostImage& psf,
                      Component component) {
  const hn::RebindToSigned<Floats> ints;
  const ImageGeometry& geometry = psf.geometry;
  const auto shift_x = Set(ints, geometry.centre_x() - component.x);
  const auto shift_y = Set(ints, geometry.centre_y() - component.y);
  const auto width = Set(ints, geometry.width);
  const auto height = Set(ints, geometry.height);
  auto bits = magnitude_bits(Zero(floats));
  for (int at = entries.begin; at < entries.end; at += lanes) {
    const auto x = Add(LoadU(ints, list.x.data() + at), shift_x);
    const auto y = Add(LoadU(ints, list.y.data() + at), shift_y);
    const auto inside = And(Gt(Or(x, y), Set(ints, -1)), And(Lt(x, width), Lt(y, height)));
    const auto response =
        GatherIndex(floats, psf.pixels.data(), IfThenElseZero(inside, Add(Mul(y, width), x)));
    const auto values =
        NegMulAdd(Set(floats, component.flux), IfThenElseZero(RebindMask(floats, inside), response),
                  LoadU(floats, list.value.data() + at));
    StoreU(values, floats, list.value.data() + at);
    bits = Max(bits, magnitude_bits(IfThenElseZero(admitted(nullptr, at, entries.end), values)));
  }
  return largest(bits);
}

ListPeak subtract_and_search(float* values, const float* response, IndexRange entries, float flux) {
  const hn::RebindToSigned<Floats> ints;
  auto best = Zero(ints);
  auto best_at = Set(ints, entries.begin);
  const auto subtracted = [&](int at) HWY_ATTR {
    const auto left =
        NegMulAdd(Set(floats, flux), LoadU(floats, response + at), LoadU(floats, values + at));
    StoreU(left, floats, values + at);
    return left;
  };
  const auto search = [&](int at, hn::Vec<Floats> left) HWY_ATTR {
    best_at = IfThenElse(Gt(magnitude_bits(left), best), Set(ints, at), best_at);
    best = Max(best, magnitude_bits(left));
  };
  int at = entries.begin;
  for (; at + lanes <= entries.end; at += lanes) search(at, subtracted(at));
  if (at < entries.end)
    search(at, IfThenElseZero(admitted(nullptr, at, entries.end), subtracted(at)));
  const auto places = IfThenElse(Eq(best, MaxOfLanes(ints, best)), Add(best_at, Iota(ints, 0)),
                                 Set(ints, entries.end));
  return {largest(best), GetLane(MinOfLanes(ints, places))};
}

const PixelKernels* kernels() {
  static constexpr PixelKernels table{sum, magnitude, subtract, subtract_listed,
                                      subtract_and_search};
  return &table;
}

std::int64_t target() {
  return HWY_TARGET;
}

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::cpu {

HWY_EXPORT(kernels);
HWY_EXPORT(target);

const PixelKernels& pixel_kernels() {
  return *HWY_DYNAMIC_DISPATCH(kernels)();
}

std::string vector_instructions() {
  const std::int64_t chosen = HWY_DYNAMIC_DISPATCH(target)();
  if (chosen == HWY_EMU128) return "no vector instructions";
  return chosen == HWY_AVX3 ? "AVX-512" : hwy::TargetName(chosen);
}

}  // namespace uvsplat::cpu
#endif
