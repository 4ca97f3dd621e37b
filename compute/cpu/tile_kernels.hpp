#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include "compute/cpu/polynomials.hpp"
#include "compute/cpu/tiles.hpp"
#include "engine/core/index_range.hpp"
#include "engine/ops/values.hpp"

namespace uvsplat::cpu {

/// A tile's cell holds this many planes side by side, so that whole, aligned vectors are updated.
inline constexpr int tile_slots = 4;
inline constexpr int cell_reals = 2 * tile_slots;

/// A tile and the kernels that hang over its edge.
constexpr int tile_side(int support) {
  return tile_cells + support / 2 * 2;
}

/// One thread's sums for a tile.
template <class Real>
struct TileBuffer {
  explicit TileBuffer(int support)
      : side(tile_side(support)), cells(static_cast<std::size_t>(side) * side * cell_reals, 0) {}

  int side;
  BulkVector<Real> cells;  ///< [u][v][slot][real, imaginary]
  /// How many kernels have started in each cell since the last spill.
  std::array<std::uint16_t, tile_cells * tile_cells> hits{};
  /// A float sum loses digits as it grows, so a crowded cell sends all the sums here. Often empty.
  std::vector<double> spilled;

  void spill() {
    spilled.resize(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) spilled[i] += cells[i];
    std::ranges::fill(cells, 0);
    hits.fill(0);
  }
};

/// What stays the same for every tile.
template <class Real>
struct TileInputs {
  const SampleSet& samples;
  ImagingPlan plan;
  Binning binning;
  int max_hits;
  std::vector<BulkVector<double>> inverse_wavelengths;  ///< Of each chunk.
  std::shared_ptr<HostArray<Real>> prediction;
  int kernel_degree = 0;
  std::vector<Real> kernel_coefficients;  ///< As in Polynomials.
  std::vector<Real> kernel_table;         ///< For a table look-up: [entry][tap], with both ends.
  double weight_scale = 0;
  HostValues<Real> values;
  bool with_psf = false;  ///< The upper half of the slots takes the weights, for the PSF.

  int support() const { return plan.kernel.support; }
};

/// For one slab in one pass: the weight of each number in a cell, as a polynomial.
template <class Real>
struct SlotWeights {
  int degree = 0;
  /// From the highest power down. Each term has two cells' worth, for the widest vectors.
  std::vector<Real> coefficients;
};

/// Where a tile's first cell lies in each slot of the grid; null for a slot that it does not touch.
template <class Cell>
struct GridWindow {
  std::array<Cell*, tile_slots> corners{};
  std::size_t pitch = 0;
};

/// Vector code for the best instructions that this processor has.
template <class Real>
struct TileKernels {
  void (*spread)(const TileInputs<Real>&, const Piece&, const SlotWeights<Real>&,
                 TileBuffer<Real>&);
  /// Adds to the prediction of the piece's samples.
  void (*gather)(TileInputs<Real>&, const Piece&, const SlotWeights<Real>&,
                 const TileBuffer<Real>&);
  /// Leaves the buffer's cells zero.
  void (*add_to_grid)(TileBuffer<Real>&, const GridWindow<std::complex<Real>>&);
  void (*load_from_grid)(TileBuffer<Real>&, const GridWindow<const std::complex<Real>>&);
};

template <class Real>
const TileKernels<Real>& tile_kernels();

}  // namespace uvsplat::cpu
