#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "engine/plot/colour_map.hpp"

namespace uvsplat {

/// `samples` go row by row from the top: an index into the palette for each pixel or, where that is
/// empty, its red, green and blue.
std::string encode_png_bytes(std::span<const std::uint8_t> samples, int width, int height,
                             std::span<const Rgb> palette);

/// The bytes of a true-colour PNG. Pixels go row by row from the top, with red in the lowest byte;
/// the highest is ignored.
std::string encode_rgb_png(std::span<const std::uint32_t> pixels, int width, int height);

}  // namespace uvsplat
