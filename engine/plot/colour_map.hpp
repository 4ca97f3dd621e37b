#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace uvsplat {

struct Rgb {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;

  bool operator==(const Rgb&) const = default;
};

enum class ColourMap { inferno, magma, plasma, viridis, grey, blue_red };
/// Lightness rises steadily along these, so that no false edge appears, in print either. The other
/// is for values to either side of a middle.
inline constexpr std::array colour_maps{ColourMap::inferno, ColourMap::magma, ColourMap::plasma,
                                        ColourMap::viridis, ColourMap::grey};

std::string_view name_of(ColourMap map);

/// The sRGB colour at a fraction from 0 (darkest) to 1. Fractions outside are clamped.
Rgb colour_at(ColourMap map, double fraction);

}  // namespace uvsplat
