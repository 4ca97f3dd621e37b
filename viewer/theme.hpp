#pragma once

#include <imgui.h>

#include "engine/plot/colour_map.hpp"

namespace uvsplat::viewer {

namespace colours {
inline constexpr ImU32 background = IM_COL32(24, 26, 32, 255);
inline constexpr ImU32 plot = IM_COL32(12, 13, 17, 255);
inline constexpr ImU32 control = IM_COL32(42, 46, 57, 255);
inline constexpr ImU32 rule = IM_COL32(58, 63, 77, 255);
inline constexpr ImU32 text = IM_COL32(226, 229, 236, 255);
inline constexpr ImU32 quiet = IM_COL32(150, 157, 173, 255);
inline constexpr ImU32 chosen = IM_COL32(44, 96, 160, 255);
inline constexpr ImU32 accent = IM_COL32(104, 172, 255, 255);
inline constexpr ImU32 warning = IM_COL32(255, 196, 87, 255);
inline constexpr ImU32 error = IM_COL32(255, 112, 112, 255);
inline constexpr ImU32 mask = IM_COL32(110, 240, 170, 255);
inline constexpr ImU32 model = IM_COL32(255, 110, 80, 255);
inline constexpr ImU32 residual = IM_COL32(214, 150, 255, 255);
inline constexpr ImU32 flagged = IM_COL32(135, 135, 145, 255);
inline constexpr ImU32 overlay = IM_COL32(90, 225, 235, 255);
inline constexpr ImU32 veil = IM_COL32(12, 13, 17, 215);
}  // namespace colours

/// The steady ones, and then the one for values to either side of a middle.
inline constexpr int map_count = colour_maps.size() + 1;

/// The rows of the texture that shaders take colours from. The colour maps come first, and then
/// the same from their other ends.
enum class Palette { points = 2 * map_count, cyclic, blame, model, residual, flagged, count };

constexpr Palette palette_of(ColourMap map, bool inverted = false) {
  return static_cast<Palette>(static_cast<int>(map) + (inverted ? map_count : 0));
}

/// Its w says how much a point of that colour counts in a crowded pixel.
ImVec4 palette_colour(Palette palette, double fraction);

/// Sets Dear ImGui's style and font, at `scale` times the size for an ordinary display.
void apply_theme(float scale);

/// So many times the font's size, in whole pixels.
float em(float count = 1);

}  // namespace uvsplat::viewer
