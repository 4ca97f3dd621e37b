#pragma once

#include <complex>

#include "compute/nufft/tiled_points.hpp"
#include "engine/ops/kernels/kernel_request.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat::nufft {

/// The cells that a tile's kernels reach. Rows are whole vectors.
constexpr Triple tile_extent(int axes, int support) {
  const int side = tile_side(axes);
  return {axes == 2 ? 1 : side + support - 1, side + support - 1, side + (support + 2) / 4 * 4};
}

/// What the innermost loops read.
template <class Real>
struct Spreading {
  const TiledPoints& points;
  int support = 0;
  /// How many kernels may start in one cell before the tile's sums move into doubles.
  int max_hits = 0;
  /// The taps' polynomials in x = 2 · fraction − 1, from the highest power down.
  std::vector<std::array<Real, max_support>> terms;
};

/// A tile is tile_extent() cells in C order, and begins at a multiple of 64 bytes.
template <class Real>
struct SpreadingLoops {
  /// Sets the tile to the sum of the piece's kernels, each times its value.
  void (*spread)(const Spreading<Real>&, const Piece&, const Complex* values,
                 std::complex<Real>* tile);
  /// Sets the piece's values from the tile.
  void (*gather)(const Spreading<Real>&, const Piece&, const std::complex<Real>* tile,
                 Complex* values);
};

/// The loops for this processor's vector instructions.
template <class Real>
SpreadingLoops<Real> spreading_loops(int axes, int support);

}  // namespace uvsplat::nufft
