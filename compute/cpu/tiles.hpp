#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/ops/kernels/sample_order.hpp"

namespace uvsplat::cpu {

/// Kernels that start in a square of this many cells are summed in one private buffer.
inline constexpr int tile_cells = 32;

/// Some of a tile's samples, all of one slab.
struct Piece {
  std::span<const ChannelRun> runs;
  int slab = 0;
  int samples = 0;
};

/// About as many samples as one task should take.
inline constexpr int piece_samples = 16384;

struct Tile {
  int x = 0;  ///< Its place, as a pixel of the Binning.
  int y = 0;
  std::vector<Piece> pieces;  ///< By slab.
};

/// The tiles that hold samples, in four colours. No two tiles of one colour touch the same cell, so
/// they can be added to the grid at once, and each cell is still summed in a fixed order.
using ColouredTiles = std::array<std::vector<Tile>, 4>;

ColouredTiles make_tiles(std::span<const ChannelRun> runs);

}  // namespace uvsplat::cpu
