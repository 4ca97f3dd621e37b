#include "engine/plot/colour_map.hpp"

#include <algorithm>
#include <cmath>

namespace uvsplat {
namespace {

constexpr int stop_count = 18;

struct Ramp {
  std::string_view name;
  std::array<std::uint32_t, stop_count> stops;
};

// Inferno, magma, plasma and viridis were designed for Matplotlib by Stéfan van der Walt and
// Nathaniel Smith, and released under CC0 (https://bids.github.io/colormap/). These are every
// fifteenth of their 256 colours.
constexpr std::array<Ramp, colour_maps.size() + 1> ramps{{
    {"inferno",
     {0x000004, 0x0a0722, 0x1e0c45, 0x380962, 0x510e6c, 0x69166e, 0x801f6c, 0x982766, 0xb0315b,
      0xc63d4d, 0xd94d3d, 0xe9612b, 0xf47918, 0xfa9407, 0xfcb014, 0xf8cd37, 0xf2ea69, 0xfcffa4}},
    {"magma",
     {0x000004, 0x090720, 0x1a1042, 0x311165, 0x4a1079, 0x621980, 0x792282, 0x912b81, 0xaa337d,
      0xc23b75, 0xd9466b, 0xec5860, 0xf7725c, 0xfc8e64, 0xfeaa74, 0xfec68a, 0xfde2a3, 0xfcfdbf}},
    {"plasma",
     {0x0d0887, 0x2f0596, 0x4903a0, 0x6100a7, 0x7801a8, 0x8e0ca4, 0xa21d9a, 0xb42e8d, 0xc43e7f,
      0xd24f71, 0xde6164, 0xe97257, 0xf3854b, 0xf99a3e, 0xfdaf31, 0xfdc627, 0xf8df25, 0xf0f921}},
    {"viridis",
     {0x440154, 0x481769, 0x472a7a, 0x433d84, 0x3d4e8a, 0x355e8d, 0x2e6d8e, 0x297b8e, 0x23898e,
      0x1f978b, 0x21a585, 0x2eb37c, 0x46c06f, 0x65cb5e, 0x89d548, 0xb0dd2f, 0xd8e219, 0xfde725}},
    {"grey",
     {0x000000, 0x0f0f0f, 0x1e1e1e, 0x2d2d2d, 0x3c3c3c, 0x4b4b4b, 0x5a5a5a, 0x696969, 0x787878,
      0x878787, 0x969696, 0xa5a5a5, 0xb4b4b4, 0xc3c3c3, 0xd2d2d2, 0xe1e1e1, 0xf0f0f0, 0xffffff}},
    {"blue-red",
     {0x14286e, 0x1b3f8f, 0x2257ac, 0x2f70c0, 0x468acd, 0x66a3d8, 0x8bbbe0, 0xb3d1e3, 0xdde4dc,
      0xf3e3c4, 0xf6c99c, 0xf4ab78, 0xec8b5a, 0xde6b43, 0xca4c33, 0xb03028, 0x911a22, 0x6e0a1c}},
}};

}  // namespace

std::string_view name_of(ColourMap map) {
  return ramps.at(static_cast<int>(map)).name;
}

Rgb colour_at(ColourMap map, double fraction) {
  const auto& stops = ramps.at(static_cast<int>(map)).stops;
  const double place = (fraction > 0 ? std::min(fraction, 1.0) : 0.0) * (stop_count - 1);
  const int below = std::min(static_cast<int>(place), stop_count - 2);
  const auto channel = [&](int shift) {
    const double from = (stops[below] >> shift) & 0xff;
    const double to = (stops[below + 1] >> shift) & 0xff;
    return static_cast<std::uint8_t>(std::lround(std::lerp(from, to, place - below)));
  };
  return {channel(16), channel(8), channel(0)};
}

}  // namespace uvsplat
