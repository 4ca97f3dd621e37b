#include "compute/nufft/spreading.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/nufft/spreading.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace uvsplat::nufft::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The usual supports are compile-time constants, so that their loops unroll into registers; a
/// `Support` of 0 stands for any other.
///
/// A kernel's rows are widened with zeros to aligned vectors. Neighbouring points then store and
/// load the very same vectors, which the processor forwards without a stall.
template <class Real, int Axes, int Support>
class Loops {
  using Reals = hn::CappedTag<Real, 32 / sizeof(Real)>;
  using Vector = hn::Vec<Reals>;
  static constexpr Reals reals{};
  static constexpr int lanes = hn::MaxLanes(reals);
  static constexpr int vector_cells = lanes / 2;
  static constexpr int widest = Support > 0 ? Support : max_support;
  static constexpr int tap_room = (widest + lanes - 1) / lanes * lanes;
  static constexpr int max_vectors = (widest + 2 * vector_cells - 2) / vector_cells;
  static constexpr int side = tile_side(Axes);
  static constexpr int block_points = 24;

  /// The kernels of a few points, worked out together so that their chains of latency overlap.
  struct Block {
    alignas(64) Real taps[block_points * Axes][tap_room];
    /// The taps along x, in pairs for a cell's two parts, with a vector of zeros on each side.
    alignas(64) Real rows[block_points][2 * tap_room + 2 * lanes] = {};
  };

  /// Where a point's kernel lies in the tile. Steps are in reals.
  struct Footprint {
    HWY_INLINE Footprint(const Spreading<Real>& inputs, const std::uint32_t* places)
        : support(Support > 0 ? Support : inputs.support),
          y_step(2 * tile_extent(Axes, support)[2]),
          z_step(y_step * tile_extent(Axes, support)[1]) {
      const int z = Axes == 3 ? places[0] >> fraction_bits : 0;
      const int y = places[Axes - 2] >> fraction_bits;
      const int x = places[Axes - 1] >> fraction_bits;
      shift = x % vector_cells;
      offset = z * z_step + y * y_step + 2 * (x - shift);
      cell = (z * side + y) * side + x;
    }
    HWY_INLINE int vectors() const { return (shift + support + vector_cells - 1) / vector_cells; }
    /// Whether to skip a last vector of zeros. With two axes the branch costs more than it saves.
    HWY_INLINE bool narrow() const { return Axes == 3 && vectors() < max_vectors; }

    int support, y_step, z_step, shift, offset, cell;
  };

  static HWY_INLINE void find_taps(const Spreading<Real>& inputs, const std::uint32_t* places,
                                   int points, Block& block) {
    constexpr int chains = 6;
    constexpr Real scale = Real{2} / (1 << fraction_bits);
    // This may read a few places past the end, which a BulkVector allows.
    for (int first = 0; first < points * Axes; first += chains) {
      Vector x[chains];
      for (int i = 0; i < chains; ++i) {
        const int fraction = places[first + i] % (1 << fraction_bits);
        x[i] = Set(reals, static_cast<Real>(fraction - (1 << (fraction_bits - 1))) * scale);
      }
      for (int tap = 0; tap < (Support > 0 ? Support : inputs.support); tap += lanes) {
        Vector sums[chains];
        for (Vector& sum : sums) sum = LoadU(reals, &inputs.terms[0][tap]);
        for (std::size_t term = 1; term < inputs.terms.size(); ++term) {
          const Vector coefficient = LoadU(reals, &inputs.terms[term][tap]);
          for (int i = 0; i < chains; ++i) sums[i] = MulAdd(sums[i], x[i], coefficient);
        }
        for (int i = 0; i < chains; ++i) Store(sums[i], reals, &block.taps[first + i][tap]);
      }
    }
  }

  static HWY_INLINE void make_row(int support, Complex factor, int point, Block& block) {
    for (int tap = 0; tap < (Support > 0 ? Support : support); tap += lanes) {
      const Vector taps = Load(reals, &block.taps[point * Axes + Axes - 1][tap]);
      StoreInterleaved2(Mul(taps, Set(reals, factor.real())), Mul(taps, Set(reals, factor.imag())),
                        reals, &block.rows[point][lanes + 2 * tap]);
    }
  }

  /// Adds `Vectors` vectors of each of the kernel's rows, from vector `first` on.
  template <int Vectors>
  static HWY_INLINE void add(const Block& block, int point, const Footprint& at, int first,
                             Real* HWY_RESTRICT tile) {
    const Real* const row = &block.rows[point][lanes * (first + 1) - 2 * at.shift];
    tile += at.offset + first * lanes;
#pragma GCC unroll 1
    for (int z = 0; z < (Axes == 3 ? at.support : 1); ++z, tile += at.z_step) {
      Vector scaled[Vectors];
      for (int v = 0; v < Vectors; ++v) {
        scaled[v] = LoadU(reals, row + v * lanes);
        if (Axes == 3) scaled[v] = Mul(scaled[v], Set(reals, block.taps[point * Axes][z]));
      }
      for (int y = 0; y < at.support; ++y) {
        const Vector tap = Set(reals, block.taps[point * Axes + Axes - 2][y]);
        for (int v = 0; v < Vectors; ++v) {
          Real* const cells = tile + y * at.y_step + v * lanes;
          Store(MulAdd(scaled[v], tap, Load(reals, cells)), reals, cells);
        }
      }
    }
  }

  /// The transpose of add(), short of summing the vector's cells.
  template <int Vectors>
  static HWY_INLINE Vector sum(const Block& block, int point, const Footprint& at, int first,
                               const Real* tile) {
    tile += at.offset + first * lanes;
    Vector totals[Vectors];
    for (Vector& total : totals) total = Zero(reals);
#pragma GCC unroll 1
    for (int z = 0; z < (Axes == 3 ? at.support : 1); ++z, tile += at.z_step) {
      Vector layer[Vectors];
      for (Vector& part : layer) part = Zero(reals);
      for (int y = 0; y < at.support; ++y) {
        const Vector tap = Set(reals, block.taps[point * Axes + Axes - 2][y]);
        for (int v = 0; v < Vectors; ++v)
          layer[v] = MulAdd(Load(reals, tile + y * at.y_step + v * lanes), tap, layer[v]);
      }
      for (int v = 0; v < Vectors; ++v) {
        totals[v] = Axes == 2
                        ? layer[v]
                        : MulAdd(layer[v], Set(reals, block.taps[point * Axes][z]), totals[v]);
      }
    }
    const Real* const row = &block.rows[point][lanes * (first + 1) - 2 * at.shift];
    Vector result = Mul(totals[0], LoadU(reals, row));
    for (int v = 1; v < Vectors; ++v)
      result = MulAdd(totals[v], LoadU(reals, row + v * lanes), result);
    return result;
  }

  template <class D>
  static HWY_INLINE Complex total_of(D d, hn::Vec<D> cells) {
    if constexpr (hn::MaxLanes(D()) == 2) {
      Real parts[2];
      StoreU(cells, d, parts);
      return {static_cast<float>(parts[0]), static_cast<float>(parts[1])};
    } else {
      const hn::Half<D> half;
      return total_of(half, Add(LowerHalf(half, cells), UpperHalf(half, cells)));
    }
  }

  static HWY_NOINLINE void spill(std::span<Real> tile, std::vector<double>& spilled) {
    spilled.resize(tile.size());
    for (std::size_t i = 0; i < tile.size(); ++i) spilled[i] += std::exchange(tile[i], 0);
  }

  static void spread(const Spreading<Real>& inputs, const Piece& piece, const Complex* values,
                     std::complex<Real>* cells) {
    const Triple extent = tile_extent(Axes, inputs.support);
    const std::span tile(reinterpret_cast<Real*>(cells), 2 * extent[0] * extent[1] * extent[2]);
    std::memset(tile.data(), 0, tile.size_bytes());
    std::array<std::uint16_t, (Axes == 3 ? side : 1) * side * side> hits{};
    std::vector<double> spilled;
    const int max_hits = inputs.max_hits;
    Block block;
    for (int done = 0; done < piece.count; done += block_points) {
      const int count = std::min(block_points, piece.count - done);
      const std::uint32_t* const indices = &inputs.points.indices[piece.first + done];
      const std::uint32_t* const places = &inputs.points.places[(piece.first + done) * Axes];
      find_taps(inputs, places, count, block);
      for (int i = 0; i < count; ++i) make_row(inputs.support, values[indices[i]], i, block);
      const int ahead = std::min(block_points, piece.count - done - count);
      for (int i = 0; i < count; ++i) {
        __builtin_prefetch(values + indices[i + ahead]);
        const Footprint at(inputs, places + i * Axes);
        if (++hits[at.cell] > max_hits) [[unlikely]] {
          spill(tile, spilled);
          hits.fill(0);
        }
        if constexpr (Support == 0) {
          for (int v = 0; v < at.vectors(); ++v) add<1>(block, i, at, v, tile.data());
        } else if (at.narrow()) {
          add<max_vectors - 1>(block, i, at, 0, tile.data());
        } else {
          add<max_vectors>(block, i, at, 0, tile.data());
        }
      }
    }
    for (std::size_t i = 0; i < spilled.size(); ++i) tile[i] += spilled[i];
  }

  static void gather(const Spreading<Real>& inputs, const Piece& piece,
                     const std::complex<Real>* cells, Complex* values) {
    const auto* const tile = reinterpret_cast<const Real*>(cells);
    Block block;
    for (int done = 0; done < piece.count; done += block_points) {
      const int count = std::min(block_points, piece.count - done);
      const std::uint32_t* const indices = &inputs.points.indices[piece.first + done];
      const std::uint32_t* const places = &inputs.points.places[(piece.first + done) * Axes];
      find_taps(inputs, places, count, block);
      for (int i = 0; i < count; ++i) make_row(inputs.support, {1, 1}, i, block);
      const int ahead = std::min(block_points, piece.count - done - count);
      for (int i = 0; i < count; ++i) {
        __builtin_prefetch(values + indices[i + ahead], 1);
        const Footprint at(inputs, places + i * Axes);
        Vector total = Zero(reals);
        if constexpr (Support == 0) {
          for (int v = 0; v < at.vectors(); ++v) total = Add(total, sum<1>(block, i, at, v, tile));
        } else if (at.narrow()) {
          total = sum<max_vectors - 1>(block, i, at, 0, tile);
        } else {
          total = sum<max_vectors>(block, i, at, 0, tile);
        }
        values[indices[i]] = total_of(reals, total);
      }
    }
  }

 public:
  static constexpr SpreadingLoops<Real> table{spread, gather};
};

template <int Axes, int... Supports>
const SpreadingLoops<float>* unrolled_loops(int support) {
  const SpreadingLoops<float>* loops = &Loops<float, Axes, 0>::table;
  ((loops = support == Supports ? &Loops<float, Axes, Supports>::table : loops), ...);
  return loops;
}

const SpreadingLoops<float>* single_loops(int axes, int support) {
  return axes == 2 ? unrolled_loops<2, 4, 5, 6, 7, 8>(support)
                   : unrolled_loops<3, 4, 5, 6, 7, 8>(support);
}

const SpreadingLoops<double>* double_loops(int axes) {
  return axes == 2 ? &Loops<double, 2, 0>::table : &Loops<double, 3, 0>::table;
}

}  // namespace uvsplat::nufft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::nufft {

HWY_EXPORT(single_loops);
HWY_EXPORT(double_loops);

template <>
SpreadingLoops<float> spreading_loops(int axes, int support) {
  return *HWY_DYNAMIC_DISPATCH(single_loops)(axes, support);
}

template <>
SpreadingLoops<double> spreading_loops(int axes, int /*support*/) {
  return *HWY_DYNAMIC_DISPATCH(double_loops)(axes);
}

}  // namespace uvsplat::nufft
#endif
