// Included once for each instruction set, as Highway requires.
#if defined(UVSPLAT_SAMPLE_BLOCK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UVSPLAT_SAMPLE_BLOCK_INL
#undef UVSPLAT_SAMPLE_BLOCK_INL
#else
#define UVSPLAT_SAMPLE_BLOCK_INL
#endif

#include "compute/cpu/tile_kernels.hpp"
#include "compute/cpu/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

/// A tile's samples, a hundred or so at a time, with everything that is worked out across samples.
template <class Real>
struct SampleBlock {
  using Reals = hn::ScalableTag<Real>;
  static constexpr Reals reals{};
  static constexpr int lanes = hn::MaxLanes(reals);
  /// Where a vector holds two cells, a row of taps starts at an even cell, so that it is aligned.
  static constexpr int cells_per_vector = lanes > cell_reals ? 2 : 1;
  static constexpr int enough = 96;
  static constexpr int capacity = enough + max_run_samples + 16;

  template <class T>
  struct alignas(64) Column : std::array<T, capacity> {};

  int size = 0;
  Column<std::int32_t> row{}, column{};
  Column<Real> place_u{}, place_v{}, place_w{};  ///< From −1 to 1.
  Column<Real> turns{}, weight{};
  alignas(64) std::array<Real, 2 * capacity> values{};
  alignas(64) std::array<Real, 2 * capacity> ones{};
  std::array<Column<Real>, max_support> taps_u;
  std::array<Column<Real>, max_support + 2> taps_v;  ///< In whole pairs, from an even cell.

  /// Appends a run's places, and returns its row's sign.
  HWY_INLINE double place(const TileInputs<Real>& inputs, const ChannelRun& run) {
    const SampleChunk& chunk = inputs.samples[run.chunk];
    const auto channels = static_cast<std::uint32_t>(chunk.channels());
    const Uvw& baseline = chunk.uvw_m[run.first / channels];
    const double* scales = &inputs.inverse_wavelengths[run.chunk][run.first % channels];
    const RowPlacer placer(inputs.binning, baseline);
    const Placement& origin = inputs.binning.origin;
    const Placement& slope = placer.slope();
    const double turns_per_scale = -std::abs(baseline.w) * inputs.plan.planes.n_centre;
    for (int i = 0, at = size; i < run.count; i += double_lanes, at += double_lanes) {
      const auto scale = LoadU(doubles, scales + i);
      split(scale, slope.y, origin.y - run.y(), &row[at], &place_u[at]);
      split(scale, slope.x, origin.x - run.x(), &column[at], &place_v[at]);
      store_as(MulAdd(scale, Set(doubles, 2 * slope.slab),
                      Set(doubles, 2 * (origin.slab - run.slab()) - 1)),
               &place_w[at]);
      store_as(within_half_turn(Mul(scale, Set(doubles, turns_per_scale))), &turns[at]);
    }
    return placer.sign();
  }

  /// Evaluates every tap along u and v.
  HWY_INLINE void find_taps(const TileInputs<Real>& inputs) {
    const hn::Rebind<std::int32_t, Reals> ints;
    for (int at = 0; at < size; at += lanes) {
      if (inputs.plan.lookup == KernelLookup::native) {
        evaluate(inputs, Load(reals, &place_u[at]), taps_u.data(), at);
        evaluate(inputs, Load(reals, &place_v[at]), taps_v.data(), at);
      } else {
        look_up(inputs, place_u, taps_u.data(), at);
        look_up(inputs, place_v, taps_v.data(), at);
      }
      if constexpr (cells_per_vector == 2) {
        const auto odd = RebindMask(reals, TestBit(Load(ints, &column[at]), Set(ints, 1)));
        auto before = Zero(reals);
        for (int tap = 0; tap < inputs.support() / 2 * 2 + 2; ++tap) {
          const auto own = tap < inputs.support() ? Load(reals, &taps_v[tap][at]) : Zero(reals);
          Store(IfThenElse(odd, before, own), reals, &taps_v[tap][at]);
          before = own;
        }
      }
    }
  }

 private:
  /// Splits a position in the tile into a cell and a place in it. The sort's rounding may differ in
  /// the last digit, so the position is held inside the tile.
  static HWY_INLINE void split(hn::Vec<Doubles> scale, double slope, double origin,
                               std::int32_t* cell, Real* place) {
    const auto position =
        MulAdd(scale, Set(doubles, slope * tile_cells), Set(doubles, origin * tile_cells));
    const auto whole = Min(Max(Floor(position), Zero(doubles)), Set(doubles, tile_cells - 1));
    store_as(whole, cell);
    store_as(MulSub(Sub(position, whole), Set(doubles, 2), Set(doubles, 1)), place);
  }

  /// The slower ways, which are there to be compared with the polynomials.
  static HWY_NOINLINE void look_up(const TileInputs<Real>& inputs, const Column<Real>& places,
                                   Column<Real>* taps, int at) {
    const ImagingPlan& plan = inputs.plan;
    const int support = inputs.support();
    for (int i = at; i < at + lanes; ++i) {
      const double offset = std::clamp(0.5 * places[i] + 0.5, 0.0, 1.0);
      if (plan.lookup == KernelLookup::analytic) {
        for (int tap = 0; tap < support; ++tap)
          taps[tap][i] = static_cast<Real>(plan.kernel.tap(tap, offset));
        continue;
      }
      const int entry =
          std::min(static_cast<int>(offset * plan.oversampling), plan.oversampling - 1);
      auto share = static_cast<Real>(offset * plan.oversampling - entry);
      if (plan.lookup == KernelLookup::nearest) share = std::round(share);
      const Real* left = &inputs.kernel_table[entry * support];
      for (int tap = 0; tap < support; ++tap)
        taps[tap][i] = left[tap] + share * (left[support + tap] - left[tap]);
    }
  }

  /// The kernel is symmetric, so a tap's even and odd parts give its mirror image too.
  static HWY_INLINE void evaluate(const TileInputs<Real>& inputs, hn::Vec<Reals> x,
                                  Column<Real>* taps, int at) {
    const auto squared = Mul(x, x);
    const int degree = inputs.kernel_degree;
    for (int tap = 0; 2 * tap < inputs.support(); ++tap) {
      const Real* coefficient = &inputs.kernel_coefficients[tap * (degree + 1)];
      auto odd = Set(reals, coefficient[0]);
      auto even = Set(reals, coefficient[1]);
      for (int term = 2; term < degree; term += 2) {
        odd = MulAdd(odd, squared, Set(reals, coefficient[term]));
        even = MulAdd(even, squared, Set(reals, coefficient[term + 1]));
      }
      Store(NegMulAdd(odd, x, even), reals, &taps[inputs.support() - 1 - tap][at]);
      Store(MulAdd(odd, x, even), reals, &taps[tap][at]);
    }
  }
};

/// Runs are scattered over the input, so each is fetched well before its turn.
template <class Value>
HWY_INLINE void prefetch_run(const Value* values, const ChannelRun& run) {
  const auto* first = reinterpret_cast<const char*>(values + run.first);
  for (std::size_t at = 0; at < run.count * sizeof(Value); at += 64) __builtin_prefetch(first + at);
}

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
