#pragma once

#include <span>
#include <vector>

#include "engine/raster/sprite_layout.hpp"

namespace uvsplat::raster {

/// Bounds a draw's time on a slow GPU, and a dispatch's workgroups.
inline constexpr int most_batch_samples = 1 << 21;
/// So few flushes lose nothing worth compensating.
inline constexpr int plain_rounds = 8;

/// A vertex, as splat.vert reads it.
struct Sprite {
  std::uint32_t address;
  std::uint32_t first_sample;  ///< Counted from its batch's first.
  std::uint32_t samples;
  std::uint32_t round;
};

/// A batch's sprites of one slab and one round.
struct SpriteGroup {
  int round = 0;
  int slab = 0;
  IndexRange sprites;
  IndexRange samples;  ///< In round 0: all of the slab's samples in this batch.
  CellBox cells;
};

/// Samples of one tile that one binding can reach. A float sum loses digits as it grows, so a
/// crowded bin's sprites are dealt into rounds, and the canvas is flushed after each round.
struct Batch {
  int tile = 0;
  int first_u = 0;  ///< The cell at the canvas's first pixel.
  int first_v = 0;
  std::span<const ChannelRun> runs;
  int samples = 0;
  std::vector<Sprite> sprites;
  std::vector<SpriteGroup> groups;  ///< By round, then by slab.
};

std::vector<Batch> make_batches(std::span<const ChannelRun> runs, const SpriteLayout& layout,
                                int most_samples);

/// The cells that the batches touch in each plane.
std::vector<CellBox> plane_footprints(std::span<const Batch> batches, const WPlanes& planes);

}  // namespace uvsplat::raster
