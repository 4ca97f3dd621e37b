#include "compute/methods/direct/fringe_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/methods/direct/fringe_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "compute/cpu/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::direct::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace math = cpu::HWY_NAMESPACE;
using math::double_lanes;
using math::doubles;
using Vector = hn::Vec<math::Doubles>;

HWY_INLINE Vector load(const TermBlock::Column& column, int first) {
  return Load(doubles, column.data() + first);
}

HWY_INLINE void fringe(Vector wavelengths, double direction, Vector& cosine, Vector& sine) {
  const Vector turns = Mul(wavelengths, Set(doubles, direction));
  math::cosine_and_sine(doubles, math::within_half_turn(turns), cosine, sine);
}

/// Each term's fringe at one column or row.
struct Factor {
  alignas(64) TermBlock::Column cosine, sine;
};
using Factors = std::array<Factor, patch_side>;

HWY_NOINLINE void tabulate(const TermBlock::Column& wavelengths, int count,
                           const std::vector<int>& offsets, double scale_rad, Factors& factors) {
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    for (int first = 0; first < count; first += double_lanes) {
      Vector cosine, sine;
      fringe(load(wavelengths, first), offsets[i] * scale_rad, cosine, sine);
      Store(cosine, doubles, factors[i].cosine.data() + first);
      Store(sine, doubles, factors[i].sine.data() + first);
    }
  }
}

void sum_at_points(const TermBlock& terms, const Patch& patch, Parities* sums) {
  Factors columns, rows;
  tabulate(terms.u, terms.count, patch.columns, patch.scale_rad, columns);
  tabulate(terms.v, terms.count, patch.rows, patch.scale_rad, rows);
  for (const Patch::Point& point : patch.points) {
    const Factor& l = columns[point.column];
    const Factor& m = rows[point.row];
    Vector even = Zero(doubles), odd_l = even, odd_m = even, odd_both = even;
    for (int i = 0; i < terms.count; i += double_lanes) {
      Vector cosine, sine;
      fringe(load(terms.w, i), point.n_minus_1, cosine, sine);
      const Vector real = MulAdd(load(terms.real, i), cosine, Mul(load(terms.imag, i), sine));
      const Vector imag = MulSub(load(terms.imag, i), cosine, Mul(load(terms.real, i), sine));
      even = MulAdd(Mul(real, load(l.cosine, i)), load(m.cosine, i), even);
      odd_l = MulAdd(Mul(imag, load(l.sine, i)), load(m.cosine, i), odd_l);
      odd_m = MulAdd(Mul(imag, load(l.cosine, i)), load(m.sine, i), odd_m);
      odd_both = NegMulAdd(Mul(real, load(l.sine, i)), load(m.sine, i), odd_both);
    }
    Parities& sum = *sums++;
    sum[0] += GetLane(SumOfLanes(doubles, even));
    sum[1] += GetLane(SumOfLanes(doubles, odd_l));
    sum[2] += GetLane(SumOfLanes(doubles, odd_m));
    sum[3] += GetLane(SumOfLanes(doubles, odd_both));
  }
}

void sum_at_terms(const Patch& patch, TermBlock& terms) {
  Factors columns, rows;
  const int count = terms.count;
  tabulate(terms.u, count, patch.columns, patch.scale_rad, columns);
  tabulate(terms.v, count, patch.rows, patch.scale_rad, rows);
  for (std::size_t index = 0; index < patch.points.size(); ++index) {
    const Patch::Point point = patch.points[index];
    const Factor& l = columns[point.column];
    const Factor& m = rows[point.row];
    const Parities& flux = patch.fluxes[index];
    const Vector even = Set(doubles, flux[0]), odd_l = Set(doubles, flux[1]);
    const Vector odd_m = Set(doubles, flux[2]), odd_both = Set(doubles, flux[3]);
    for (int i = 0; i < count; i += double_lanes) {
      Vector cosine, sine;
      fringe(load(terms.w, i), point.n_minus_1, cosine, sine);
      const Vector real = MulSub(Mul(even, load(l.cosine, i)), load(m.cosine, i),
                                 Mul(Mul(odd_both, load(l.sine, i)), load(m.sine, i)));
      const Vector imag = MulAdd(Mul(odd_l, load(l.sine, i)), load(m.cosine, i),
                                 Mul(Mul(odd_m, load(l.cosine, i)), load(m.sine, i)));
      Store(NegMulAdd(imag, sine, MulAdd(real, cosine, load(terms.real, i))), doubles,
            terms.real.data() + i);
      Store(MulAdd(real, sine, MulAdd(imag, cosine, load(terms.imag, i))), doubles,
            terms.imag.data() + i);
    }
  }
}

}  // namespace uvsplat::direct::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::direct {

HWY_EXPORT(sum_at_points);
HWY_EXPORT(sum_at_terms);

void add_to_points(const TermBlock& terms, const Patch& patch, Parities* sums) {
  HWY_DYNAMIC_DISPATCH(sum_at_points)(terms, patch, sums);
}

void add_to_terms(const Patch& patch, TermBlock& terms) {
  HWY_DYNAMIC_DISPATCH(sum_at_terms)(patch, terms);
}

}  // namespace uvsplat::direct
#endif
