// Included once for each instruction set, as Highway requires.
#if defined(UVSPLAT_FOOTPRINT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UVSPLAT_FOOTPRINT_INL
#undef UVSPLAT_FOOTPRINT_INL
#else
#define UVSPLAT_FOOTPRINT_INL
#endif

#include <cstring>
#include <utility>

#include "compute/cpu/sample_block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

/// The innermost loops, which touch each sample's square of cells. The usual supports are
/// compile-time constants, so that they unroll into registers; a `Support` of 0 stands for any
/// other.
template <class Real>
class Footprints {
  using Block = SampleBlock<Real>;
  using Reals = typename Block::Reals;
  using Vector = hn::Vec<Reals>;
  static constexpr Reals reals{};
  static constexpr int lanes = Block::lanes;
  static constexpr int paired = Block::cells_per_vector;
  /// How many vectors make one cell, or one pair of cells.
  static constexpr int parts = paired * cell_reals / lanes;
  static constexpr IndexRange unrolled = sizeof(Real) == 4 ? IndexRange{4, 10} : IndexRange{8, 14};

  static constexpr int steps_along(int support) { return paired == 1 ? support : support / 2 + 1; }

  /// The weights of a cell's numbers, for a sample at `place` in its slab.
  static HWY_INLINE Vector slot_weights(const SlotWeights<Real>& weights, Real place, int part) {
    const Real* coefficient = weights.coefficients.data() + part * lanes;
    Vector sum = LoadU(reals, coefficient);
    for (int term = 1; term <= weights.degree; ++term) {
      sum = MulAdd(sum, Set(reals, place), LoadU(reals, coefficient + term * 2 * cell_reals));
    }
    return sum;
  }

  static HWY_INLINE Vector in_every_slot(const Real* value) {
    if constexpr (std::is_same_v<Real, float>) {
      double both = 0;
      std::memcpy(&both, value, sizeof both);
      return BitCast(reals, Set(doubles, both));
    } else {
      return LoadDup128(reals, value);
    }
  }

  /// The tap along v of each lane, in a row's cell or pair of cells `step`.
  static HWY_INLINE Vector tap_v(const Block& block, int step, int sample) {
    const Vector first = Set(reals, block.taps_v[paired * step][sample]);
    if constexpr (paired == 1) return first;
    return IfThenElse(FirstN(reals, cell_reals), first,
                      Set(reals, block.taps_v[paired * step + 1][sample]));
  }

  static HWY_INLINE std::size_t corner(const Block& block, int sample, int side) {
    return (block.row[sample] * side + (block.column[sample] & -paired)) * cell_reals;
  }

  template <int Support>
  static void spread(const TileInputs<Real>& inputs, const Block& block,
                     const SlotWeights<Real>& weights, TileBuffer<Real>& tile) {
    const int support = Support > 0 ? Support : inputs.support();
    const int side = tile_side(support);
    const int steps = steps_along(support);
    const int size = block.size;
    const int max_hits = inputs.max_hits;
    Real* const cells = tile.cells.data();
    for (int part = 0; part < parts; ++part) {
      // In a loop of its own, where the chains of several samples overlap.
      alignas(64) std::array<Real, Block::capacity * lanes> weighted;
      const auto slot_number =
          ConvertTo(reals, And(Iota(hn::RebindToSigned<Reals>(), part * lanes),
                               Set(hn::RebindToSigned<Reals>(), cell_reals - 1)));
      const auto for_psf = Ge(slot_number, Set(reals, inputs.with_psf ? tile_slots : cell_reals));
      for (int i = 0; i < size; ++i) {
        const Vector value = IfThenElse(for_psf, in_every_slot(&block.ones[2 * i]),
                                        in_every_slot(&block.values[2 * i]));
        Store(Mul(value, slot_weights(weights, block.place_w[i], part)), reals,
              &weighted[i * lanes]);
      }
      for (int i = 0; i < size; ++i) {
        if (part == 0 && ++tile.hits[block.row[i] * tile_cells + block.column[i]] > max_hits)
          tile.spill();
        Real* const first = cells + corner(block, i, side) + part * lanes;
        Vector row[steps_along(Support > 0 ? Support : max_support)];
        for (int step = 0; step < steps; ++step)
          row[step] = Mul(Load(reals, &weighted[i * lanes]), tap_v(block, step, i));
#pragma GCC unroll 8
        for (int u = 0; u < support; ++u) {
          const Vector tap = Set(reals, block.taps_u[u][i]);
          for (int step = 0; step < steps; ++step) {
            Real* const at = first + (u * side + step * paired) * cell_reals;
            Store(MulAdd(row[step], tap, Load(reals, at)), reals, at);
          }
        }
      }
    }
  }

  /// The sum of a vector's complex numbers.
  template <class D>
  static HWY_INLINE void store_total(D d, hn::Vec<D> sums, Real* target) {
    if constexpr (hn::MaxLanes(D()) == 2) {
      StoreU(sums, d, target);
    } else {
      const hn::Half<D> half;
      store_total(half, Add(LowerHalf(half, sums), UpperHalf(half, sums)), target);
    }
  }

  template <int Support>
  static void gather(const TileInputs<Real>& inputs, Block& block, const SlotWeights<Real>& weights,
                     const TileBuffer<Real>& tile) {
    const int support = Support > 0 ? Support : inputs.support();
    const int side = tile_side(support);
    const int steps = steps_along(support);
    const int size = block.size;
    alignas(64) std::array<Real, Block::capacity * lanes * parts> sums;
    for (int i = 0; i < size * parts; ++i) {
      const int sample = i / parts;
      const Real* const first = tile.cells.data() + corner(block, sample, side) + i % parts * lanes;
      Vector row[steps_along(Support > 0 ? Support : max_support)];
      for (int step = 0; step < steps; ++step) row[step] = Zero(reals);
#pragma GCC unroll 8
      for (int u = 0; u < support; ++u) {
        const Vector tap = Set(reals, block.taps_u[u][sample]);
        for (int step = 0; step < steps; ++step) {
          row[step] =
              MulAdd(Load(reals, first + (u * side + step * paired) * cell_reals), tap, row[step]);
        }
      }
      Vector sum = Zero(reals);
      for (int step = 0; step < steps; ++step)
        sum = MulAdd(row[step], tap_v(block, step, sample), sum);
      Store(sum, reals, &sums[i * lanes]);
    }
    for (int i = 0; i < size; ++i) {
      Vector total = Zero(reals);
      for (int part = 0; part < parts; ++part) {
        total = MulAdd(Load(reals, &sums[(i * parts + part) * lanes]),
                       slot_weights(weights, block.place_w[i], part), total);
      }
      store_total(reals, total, &block.values[2 * i]);
    }
  }

  template <int... Index>
  static constexpr auto spreaders(std::integer_sequence<int, Index...> /*indices*/) {
    return std::array{spread<0>, spread<unrolled.begin + Index>...};
  }

  template <int... Index>
  static constexpr auto gatherers(std::integer_sequence<int, Index...> /*indices*/) {
    return std::array{gather<0>, gather<unrolled.begin + Index>...};
  }

  using Unrolled = std::make_integer_sequence<int, unrolled.end - unrolled.begin>;
  static int variant(int support) {
    return support >= unrolled.begin && support < unrolled.end ? support - unrolled.begin + 1 : 0;
  }

 public:
  static auto spreader(int support) { return spreaders(Unrolled())[variant(support)]; }
  static auto gatherer(int support) { return gatherers(Unrolled())[variant(support)]; }
};

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
