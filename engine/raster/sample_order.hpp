#pragma once

#include <cstdint>

#include "engine/core/run_context.hpp"
#include "engine/raster/sprite_layout.hpp"

namespace uvsplat::raster {

inline constexpr int most_samples_per_sprite = 64;

/// Neighbouring channels of one row that fall in one bin. Sorting these, not single samples, is
/// several times less work.
struct ChannelRun {
  std::uint32_t address;  ///< Slab, and the bin's first pixel in its tile, as the shaders read it.
  std::uint8_t tile_x;
  std::uint8_t tile_y;
  std::uint16_t count;
  std::uint32_t chunk;
  std::uint32_t first;  ///< Its first sample's index in the chunk.

  int x() const { return static_cast<int>(address % tile_pixels); }
  int y() const { return static_cast<int>(address / tile_pixels % tile_pixels); }
  int slab() const { return static_cast<int>(address >> 2 * glsl::pixel_bits); }
  int tile() const { return tile_y << 8 | tile_x; }
};

/// Every kept sample, by tile and then by address. Ties stay in the input's order, so the result
/// depends neither on the threads nor on how the input was cut into chunks.
BulkVector<ChannelRun> sort_samples(const SampleSet& samples, const SpriteLayout& layout,
                                    const RunContext& context);

}  // namespace uvsplat::raster
