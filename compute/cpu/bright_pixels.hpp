#pragma once

#include "compute/cpu/pixel_kernels.hpp"
#include "engine/ops/backend.hpp"

namespace uvsplat::cpu {

/// A level from `lowest` up that leaves about `max_listed` pixels above it, and never none.
float listing_level(const HostImage& image, const Image* mask, float lowest, float peak,
                    std::size_t max_listed);

/// The admitted pixels whose magnitude is above the level.
PixelList list_above(const HostImage& image, const Image* mask, float level);

}  // namespace uvsplat::cpu
