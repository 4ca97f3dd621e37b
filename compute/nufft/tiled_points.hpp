#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "compute/nufft/plan.hpp"
#include "engine/core/bulk_vector.hpp"

namespace uvsplat::nufft {

/// Kernels that start in a square or cube of this side are summed in one private buffer.
constexpr int tile_side(int axes) {
  return axes == 2 ? 32 : 16;
}

/// A place is a cell of its tile, followed by this many bits of fraction.
inline constexpr int fraction_bits = 27;

/// As many of a tile's points as one task should take.
struct Piece {
  Triple corner{};  ///< The tile's first cell.
  std::size_t first = 0;
  int count = 0;
};

/// Points in the order of the tiles where their kernels start. Ties keep the caller's order.
struct TiledPoints {
  TiledPoints(std::span<const double> points, const Plan& plan);

  BulkVector<std::uint32_t> indices;  ///< In the caller's order.
  BulkVector<std::uint32_t> places;   ///< [point][axis]
  /// No two tiles of one colour touch the same cell, even around the grid's edges, so they can be
  /// added to the grid at once. A tile's pieces are next to each other.
  std::vector<std::vector<Piece>> colours;
};

}  // namespace uvsplat::nufft
