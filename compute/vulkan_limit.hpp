#pragma once

#include <bit>
#include <string_view>

#include "engine/core/geometry.hpp"

namespace uvsplat {

/// Shaders number the pixels in 30 bits, which the two coordinates share.
inline bool fits_vulkan(const ImageGeometry& geometry) {
  const auto bits = [](int side) { return std::bit_width(static_cast<unsigned>(side) - 1); };
  return geometry.pixels() == 0 || bits(geometry.width) + bits(geometry.height) <= 30;
}

/// To follow "need".
inline constexpr std::string_view beyond_vulkan =
    "more than the 32768 x 32768 or 65536 x 16384 pixels that Vulkan's shaders can index";

}  // namespace uvsplat
