// Included once for each instruction set, as Highway requires.
#if defined(UVSPLAT_SAMPLE_GROUP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UVSPLAT_SAMPLE_GROUP_INL
#undef UVSPLAT_SAMPLE_GROUP_INL
#else
#define UVSPLAT_SAMPLE_GROUP_INL
#endif

#include "compute/cpu/complex_lanes-inl.hpp"
#include "compute/cpu/polynomials.hpp"
#include "compute/methods/towers/tower_samples.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

/// Where a vector holds two cells, a row of taps starts at an even cell, so that it is aligned.
constexpr int cells_a_vector = float_lanes > tower_cell_floats ? 2 : 1;
constexpr double steps_a_cell = 1 << tower_fraction_bits;

/// What is the same for all the samples of one pass over a tower.
struct TowerPass {
  TowerPass(const TowerInputs& all, const Tower& tower, int number)
      : inputs(all),
        set(*tower.set),
        series(&set.series[static_cast<std::size_t>(number) * tower_slots * set.terms]),
        origin_u(steps_a_cell * all.plan.grid.kernel.start(-tower.cells.u.begin)),
        origin_v(steps_a_cell * all.plan.grid.kernel.start(-tower.cells.v.begin)),
        per_w(all.plan.half_n_range / set.reach),
        origin_w(-tower.w * per_w) {}

  const TowerInputs& inputs;
  const PlaneSet& set;
  const float* series;
  double origin_u;
  double origin_v;
  double per_w;
  double origin_w;
};

/// A hundred or so samples, from stretches of any length. Whole vectors are read and written, past
/// a stretch's end.
struct SampleBatch {
  static constexpr int enough = 128;
  static constexpr int capacity = enough + max_stretch_samples + 16;

  /// Appends a stretch's places and weights, and returns its row's sign.
  HWY_INLINE float place(const TowerPass& pass, const Stretch& stretch) {
    const SampleChunk& chunk = pass.inputs.samples[stretch.chunk];
    const auto channels = static_cast<std::uint32_t>(chunk.channels());
    const HalfPlaneRow row(pass.inputs.plan.grid, chunk.uvw_m[stretch.first / channels]);
    const double* scales =
        &pass.inputs.inverse_wavelengths[stretch.chunk][stretch.first % channels];
    const auto slope_u = Set(doubles, row.u * steps_a_cell);
    const auto slope_v = Set(doubles, row.v * steps_a_cell);
    const auto slope_w = Set(doubles, row.w * pass.per_w);
    const int count = stretch.count;
    const int start = size;
    for (int i = 0; i < count; i += double_lanes) {
      const auto scale = LoadU(doubles, scales + i);
      store_as(MulAdd(scale, slope_u, Set(doubles, pass.origin_u)), &u[start + i]);
      store_as(MulAdd(scale, slope_v, Set(doubles, pass.origin_v)), &v[start + i]);
      store_as(MulAdd(scale, slope_w, Set(doubles, pass.origin_w)), &w[start + i]);
    }
    const float* weights = &chunk.weight[stretch.first];
    for (int i = 0; i < count; i += float_lanes)
      StoreU(LoadU(float_tag, weights + i), float_tag, &weight[start + i]);
    return static_cast<float>(row.sign);
  }

  HWY_INLINE void take_values(const Stretch& stretch, float sign, const Complex* source,
                              const Complex* subtracted) {
    const auto conjugation = OddEven(Set(float_tag, sign), Set(float_tag, 1));
    const std::size_t first = stretch.first;
    const int floats = 2 * stretch.count;
    float* const target = &values[2 * size];
    for (int i = 0; i < floats; i += float_lanes) {
      auto value = LoadU(float_tag, reinterpret_cast<const float*>(source + first) + i);
      if (subtracted)
        value =
            Sub(value, LoadU(float_tag, reinterpret_cast<const float*>(subtracted + first) + i));
      StoreU(Mul(value, conjugation), float_tag, target + i);
    }
  }

  int size;
  /// Where each kernel starts, in steps from the tower's first cell.
  alignas(64) std::array<std::int32_t, capacity> u, v;
  alignas(64) std::array<float, capacity> w;  ///< From −1 to 1 of the planes' reach.
  alignas(64) std::array<float, capacity> weight;
  alignas(64) std::array<float, 2 * capacity> values;
};

/// One vector's worth of a batch, with everything that is worked out across samples.
template <int Support>
struct SampleGroup {
  static constexpr int row_cells = cells_a_vector == 1 ? Support : Support / 2 * 2 + 2;

  HWY_INLINE void find_taps(const TowerPass& pass, const SampleBatch& batch, int at,
                            std::size_t pitch) {
    const hn::RebindToSigned<FloatTag> ints;
    const auto u = Load(ints, &batch.u[at]);
    const auto v = Load(ints, &batch.v[at]);
    const auto column = hn::ShiftRight<tower_fraction_bits>(u);
    const auto row = hn::ShiftRight<tower_fraction_bits>(v);
    Store(Add(Mul(row, Set(ints, static_cast<int>(pitch))), column), ints, first_cell);
    const auto in_cell = [&](auto steps) HWY_ATTR {
      const auto fraction = And(steps, Set(ints, (1 << tower_fraction_bits) - 1));
      return MulAdd(ConvertTo(float_tag, fraction), Set(float_tag, 2 / steps_a_cell),
                    Set(float_tag, 1 / steps_a_cell - 1));
    };
    FloatVector along_u[Support], along_v[Support];
    evaluate(pass.inputs, in_cell(u), along_u);
    evaluate(pass.inputs, in_cell(v), along_v);
    for (int tap = 0; tap < Support; ++tap) Store(along_v[tap], float_tag, taps_v[tap]);
    const auto odd = RebindMask(float_tag, TestBit(column, Set(ints, 1)));
    auto before = Zero(float_tag);
#pragma GCC unroll 10
    for (int tap = 0; tap < row_cells; ++tap) {
      const auto own = tap < Support ? along_u[tap] : Zero(float_tag);
      Store(cells_a_vector == 1 ? own : IfThenElse(odd, before, own), float_tag, taps_u[tap]);
      before = own;
    }
  }

  /// Fills `slots` from the batch's values.
  HWY_INLINE void deal_to_slots(const TowerPass& pass, const SampleBatch& batch, int at) {
    const auto scale = Set(float_tag, pass.inputs.root_weight_scale);
    const auto weight = Mul(Mul(Load(float_tag, &batch.weight[at]), scale), scale);
    ComplexLanes value = scaled(turn_to_centre(pass, batch, at), weight);
    if (!pass.inputs.values.ones) {
      ComplexLanes given;
      LoadInterleaved2(float_tag, &batch.values[2 * at], given.real, given.imag);
      value = value * given;
    }
    FloatVector weights[tower_slots], parts[tower_cell_floats];
    slot_weights(pass, Load(float_tag, &batch.w[at]), weights);
    for (int slot = 0; slot < tower_slots; ++slot) {
      parts[2 * slot] = Mul(value.real, weights[slot]);
      parts[2 * slot + 1] = Mul(value.imag, weights[slot]);
    }
    deal<float_lanes>(parts);
    for (int i = 0; i < tower_cell_floats; ++i)
      Store(parts[i], float_tag, all_slots() + i * float_lanes);
  }

  /// The reverse, which gives a dropped sample zero.
  HWY_INLINE void sum_slots(const TowerPass& pass, SampleBatch& batch, int at) {
    FloatVector weights[tower_slots], parts[tower_cell_floats];
    for (int i = 0; i < tower_cell_floats; ++i)
      parts[i] = Load(float_tag, all_slots() + i * float_lanes);
    deal<tower_cell_floats>(parts);
    slot_weights(pass, Load(float_tag, &batch.w[at]), weights);
    ComplexLanes sum = zero_lanes();
    for (int slot = 0; slot < tower_slots; ++slot)
      sum = add_scaled(sum, weights[slot], {parts[2 * slot], parts[2 * slot + 1]});
    sum = sum * turn_to_centre(pass, batch, at);
    const auto kept = Gt(Load(float_tag, &batch.weight[at]), Zero(float_tag));
    StoreInterleaved2(IfThenElseZero(kept, sum.real), IfThenElseZero(kept, sum.imag), float_tag,
                      &batch.values[2 * at]);
  }

  alignas(64) std::int32_t first_cell[float_lanes];
  alignas(64) float taps_u[row_cells][float_lanes];
  alignas(64) float taps_v[Support][float_lanes];
  alignas(64) float slots[float_lanes][tower_cell_floats];

 private:
  float* all_slots() { return reinterpret_cast<float*>(slots); }

  /// The planes take n about the middle of its range, and this makes up for that.
  static HWY_INLINE ComplexLanes turn_to_centre(const TowerPass& pass, const SampleBatch& batch,
                                                int at) {
    return phasors(
        Mul(Load(float_tag, &batch.w[at]), Set(float_tag, static_cast<float>(pass.set.reach))));
  }

  /// Every second Chebyshev polynomial follows from the two before it of its kind.
  static HWY_INLINE void slot_weights(const TowerPass& pass, FloatVector w,
                                      FloatVector (&weights)[tower_slots]) {
    const auto second = MulSub(Add(w, w), w, Set(float_tag, 1));
    FloatVector now[2]{Set(float_tag, 1), w}, before[2]{second, w};
    for (FloatVector& weight : weights) weight = Zero(float_tag);
    const int terms = pass.set.terms;
    for (int term = 0; term < terms; ++term) {
      for (int slot = 0; slot < tower_slots; ++slot) {
        weights[slot] =
            MulAdd(now[slot % 2], Set(float_tag, pass.series[slot * terms + term]), weights[slot]);
      }
      for (int odd = 0; odd < 2; ++odd) {
        const auto next = MulSub(Add(second, second), now[odd], before[odd]);
        before[odd] = now[odd];
        now[odd] = next;
      }
    }
  }

  /// The kernel is symmetric, so a tap's even and odd parts give its mirror image too.
  static HWY_INLINE void evaluate(const TowerInputs& inputs, FloatVector x,
                                  FloatVector (&taps)[Support]) {
    constexpr int degree = kernel_degree(Support);
    const auto squared = Mul(x, x);
#pragma GCC unroll 5
    for (int tap = 0; 2 * tap < Support; ++tap) {
      const float* coefficient = &inputs.kernel_coefficients[tap * (degree + 1)];
      auto odd = Set(float_tag, coefficient[0]);
      auto even = Set(float_tag, coefficient[1]);
#pragma GCC unroll 5
      for (int term = 2; term < degree; term += 2) {
        odd = MulAdd(odd, squared, Set(float_tag, coefficient[term]));
        even = MulAdd(even, squared, Set(float_tag, coefficient[term + 1]));
      }
      taps[Support - 1 - tap] = NegMulAdd(odd, x, even);
      taps[tap] = MulAdd(odd, x, even);
    }
  }
};

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
