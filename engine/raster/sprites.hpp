#pragma once

#include "engine/raster/batches.hpp"

namespace uvsplat::raster {

inline constexpr std::uint32_t max_samples_per_sprite = 64;
inline constexpr std::uint32_t sprites_per_round = 32;

/// Makes each batch's sprites and groups. A float sum loses digits as it grows, so a crowded bin's
/// sprites are dealt into rounds, and the canvas is flushed after each round and shift.
void add_sprites(std::span<Batch> batches, const SpriteLayout& layout, int touched_planes,
                 const gpu::DeviceInfo& device);

/// The period of the shifts for a batch whose sprites the host has not seen: 1 or 2 along each
/// axis.
Shift gpu_period(const Batch& batch, const SpriteLayout& layout, int touched_planes);

/// A batch's groups that touch some planes, merged into one for each flush.
std::vector<SpriteGroup> draws_touching(const Batch& batch, IndexRange planes, int touched);

}  // namespace uvsplat::raster
