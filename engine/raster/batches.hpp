#pragma once

#include <span>
#include <vector>

#include "engine/raster/sprite_layout.hpp"

namespace uvsplat::raster {

/// Bounds a draw's time on a slow GPU, and a dispatch's workgroups.
inline constexpr int max_batch_samples = 1 << 21;
/// So few flushes lose nothing worth compensating.
inline constexpr int plain_rounds = 8;

/// A vertex, as splat.vert reads it.
struct Sprite {
  std::uint32_t address;
  std::uint32_t first_sample;  ///< Counted from its batch's first.
  std::uint32_t samples;
  std::uint32_t round;
};

/// How many pixels before their true places some sprites are drawn. The flush moves them back.
struct Shift {
  int x = 0;
  int y = 0;

  bool operator==(const Shift&) const = default;
};

/// A batch's sprites of one round, one shift and one slab.
struct SpriteGroup {
  int round = 0;
  Shift shift;
  int slab = 0;
  IndexRange sprites;
  CellBox cells;
};

/// A batch's samples of one slab of w.
struct SlabPart {
  int slab = 0;
  IndexRange samples;
  CellBox cells;
};

/// Samples of one tile that one binding can reach.
struct Batch {
  int tile = 0;
  int first_u = 0;  ///< The cell at the canvas's first pixel.
  int first_v = 0;
  std::span<const ChannelRun> runs;  ///< Like the sprites, only if the host has sorted them.
  int samples = 0;
  std::vector<SlabPart> slabs;
  std::vector<Sprite> sprites;  ///< With the groups: only for a gridder that draws.
  std::vector<SpriteGroup> groups;

  /// The cells that the kernels in this bin can reach.
  CellBox cells_at(std::uint32_t address, const SpriteLayout& layout) const;
  /// The cells that the samples reach in these planes, when each touches so many.
  CellBox cells_in(IndexRange planes, int touched) const;
};

std::vector<Batch> make_batches(std::span<const ChannelRun> runs, const SpriteLayout& layout,
                                int max_samples);

/// The cells that the batches touch in each plane.
std::vector<CellBox> plane_footprints(std::span<const Batch> batches, const WPlanes& planes);

}  // namespace uvsplat::raster
