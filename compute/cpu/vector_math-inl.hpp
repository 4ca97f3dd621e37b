// Included once for each instruction set, as Highway requires.
#if defined(UVSPLAT_VECTOR_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UVSPLAT_VECTOR_MATH_INL
#undef UVSPLAT_VECTOR_MATH_INL
#else
#define UVSPLAT_VECTOR_MATH_INL
#endif

#include <type_traits>

#include <hwy/highway.h>

#include "engine/core/units.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;
constexpr Doubles doubles;
constexpr int double_lanes = hn::MaxLanes(doubles);

/// Stores doubles as Reals.
template <class Real>
HWY_INLINE void store_as(hn::Vec<Doubles> values, Real* target) {
  if constexpr (std::is_same_v<Real, double>) {
    StoreU(values, doubles, target);
  } else {
    const hn::Rebind<Real, Doubles> narrow;
    StoreU(DemoteTo(narrow, values), narrow, target);
  }
}

/// 1 − √(1 − r²), to the last digit within a radius of 0.05.
HWY_INLINE hn::Vec<Doubles> sag_by_series(hn::Vec<Doubles> r_squared) {
  auto sum = Set(doubles, 21.0 / 1024);
  for (const double term : {7.0 / 256, 5.0 / 128, 1.0 / 16, 1.0 / 8, 1.0 / 2})
    sum = MulAdd(sum, r_squared, Set(doubles, term));
  return Mul(sum, r_squared);
}

template <class V>
HWY_INLINE V within_half_turn(V turns) {
  return Sub(turns, Round(turns));
}

/// exp(2πi · turns), for turns within ±1/2.
template <class D, class V>
HWY_INLINE void cosine_and_sine(D d, V turns, V& cosine, V& sine) {
  using Real = hn::TFromD<D>;
  const auto far = Gt(Abs(turns), Set(d, Real{0.25}));
  const V folded = IfThenElse(far, Sub(CopySign(Set(d, Real{0.5}), turns), turns), turns);
  const V angle = Mul(folded, Set(d, static_cast<Real>(2 * pi)));
  const V squared = Mul(angle, angle);
  constexpr int last_order = sizeof(Real) == 4 ? 12 : 20;
  double factorial = 1;
#pragma GCC unroll 20
  for (int i = 2; i <= last_order; ++i) factorial *= i;
  cosine = Set(d, static_cast<Real>(1 / factorial));
  sine = Set(d, static_cast<Real>(1 / (factorial * (last_order + 1))));
#pragma GCC unroll 10
  for (int order = last_order; order > 0; order -= 2) {
    sine = NegMulAdd(sine, squared, Set(d, static_cast<Real>(order / factorial)));
    factorial /= order * (order - 1);
    cosine = NegMulAdd(cosine, squared, Set(d, static_cast<Real>(1 / factorial)));
  }
  sine = Mul(sine, angle);
  cosine = IfThenElse(far, Neg(cosine), cosine);
}

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
