#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace uvsplat {

/// The bytes of a true-colour PNG. Pixels go row by row from the top, with red in the lowest byte;
/// the highest is ignored.
std::string encode_rgb_png(std::span<const std::uint32_t> pixels, int width, int height);

}  // namespace uvsplat
