#pragma once

#include "engine/clean/clean_settings.hpp"
#include "engine/core/host_image.hpp"

namespace uvsplat {

/// Whether the settings keep components from the image's border or from the horizon.
bool masks_edges(const CleanSettings& settings);
/// Zeroes those pixels of a mask.
void clear_edges(HostImage& mask, const CleanSettings& settings);

}  // namespace uvsplat
