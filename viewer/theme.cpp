#include "viewer/theme.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include <glm/gtc/color_space.hpp>
#include <glm/mat3x3.hpp>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace embedded {
extern const std::string_view dejavu_sans;
}

namespace viewer {
namespace {

ImVec4 from_map(ColourMap map, double fraction) {
  const Rgb colour = colour_at(map, fraction);
  return ImColor(colour.red, colour.green, colour.blue);
}

/// A circle of one lightness in Björn Ottosson's Oklab space, so that no phase stands out.
ImVec4 from_hue(double turns) {
  constexpr double lightness = 0.74;
  constexpr double chroma = 0.125;
  const glm::dmat3 to_cones(1, 1, 1, 0.3963378, -0.1055613, -0.0894842, 0.2158038, -0.0638542,
                            -1.2914855);
  const glm::dmat3 to_linear(4.0767417, -1.2684380, -0.0041961, -3.3077116, 2.6097574, -0.7034186,
                             0.2309699, -0.3413194, 1.7076147);
  const glm::dvec3 roots = to_cones * glm::dvec3(lightness, chroma * std::cos(2 * pi * turns),
                                                 chroma * std::sin(2 * pi * turns));
  const glm::vec3 colour = glm::convertLinearToSRGB(glm::vec3(to_linear * (roots * roots * roots)));
  return {colour.r, colour.g, colour.b, 1};
}

void set_colours(ImGuiStyle& style) {
  const auto set = [&](std::initializer_list<ImGuiCol> parts, ImU32 colour) {
    for (const ImGuiCol part : parts) style.Colors[part] = ImColor(colour);
  };
  set({ImGuiCol_Text}, colours::text);
  set({ImGuiCol_TextDisabled}, colours::quiet);
  set({ImGuiCol_WindowBg, ImGuiCol_PopupBg}, IM_COL32(31, 34, 42, 255));
  set({ImGuiCol_Border, ImGuiCol_Separator, ImGuiCol_ScrollbarGrab, ImGuiCol_TableBorderLight,
       ImGuiCol_TableBorderStrong},
      colours::rule);
  set({ImGuiCol_FrameBg, ImGuiCol_Button, ImGuiCol_TitleBg, ImGuiCol_TitleBgActive},
      colours::control);
  set({ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_ButtonHovered,
       ImGuiCol_HeaderHovered, ImGuiCol_HeaderActive},
      IM_COL32(58, 65, 82, 255));
  set({ImGuiCol_ButtonActive, ImGuiCol_Header, ImGuiCol_TextSelectedBg}, colours::chosen);
  set({ImGuiCol_SliderGrab}, IM_COL32(62, 122, 196, 255));
  set({ImGuiCol_SliderGrabActive, ImGuiCol_CheckMark, ImGuiCol_PlotHistogram}, colours::accent);
  set({ImGuiCol_ScrollbarBg, ImGuiCol_TableHeaderBg}, 0);
  set({ImGuiCol_ModalWindowDimBg}, IM_COL32(0, 0, 0, 130));
}

void load_font(float pixels) {
  // Latin, Greek, punctuation, scripts, arrows, mathematics and shapes.
  static constexpr ImWchar ranges[] = {0x20,   0x17f,  0x391,  0x3c9,  0x2010, 0x2033,
                                       0x2070, 0x2089, 0x2190, 0x2193, 0x2212, 0x2212,
                                       0x221e, 0x221e, 0x25a0, 0x25c0, 0};
  ImFontConfig config;
  config.FontDataOwnedByAtlas = false;
  // Glyphs lie on whole pixels, so the texture needs no filtering.
  config.OversampleH = 1;
  config.PixelSnapH = true;
  config.RasterizerMultiply = 1.15F;
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  atlas.Clear();
  atlas.Flags |= ImFontAtlasFlags_NoBakedLines | ImFontAtlasFlags_NoMouseCursors;
  atlas.AddFontFromMemoryTTF(const_cast<char*>(embedded::dejavu_sans.data()),
                             static_cast<int>(embedded::dejavu_sans.size()), pixels, &config,
                             ranges);
}

}  // namespace

ImVec4 palette_colour(Palette palette, double fraction) {
  switch (palette) {
    case Palette::points:
      // The darkest part of the map would vanish into the background.
      return from_map(ColourMap::viridis, std::lerp(0.3, 1.0, fraction));
    case Palette::cyclic:
      return from_hue(fraction);
    case Palette::blame: {
      const auto heat = static_cast<float>(std::min(2 * fraction, 1.0));
      const glm::vec4 ink =
          glm::mix(glm::vec4(0.3, 0.34, 0.44, 0), glm::vec4(1, 0.75, 0.2, 0), heat);
      return {ink.r, ink.g, ink.b, 0.5F + 200 * heat * heat * heat};
    }
    case Palette::model:
      return ImColor(colours::model);
    case Palette::residual:
      return ImColor(colours::residual);
    case Palette::flagged:
      return ImColor(colours::flagged);
    default:
      const int row = static_cast<int>(palette);
      return from_map(static_cast<ColourMap>(row % map_count),
                      row < map_count ? fraction : 1 - fraction);
  }
}

void apply_theme(float scale) {
  ImGuiStyle style;
  set_colours(style);
  style.WindowPadding = {12, 10};
  style.FramePadding = {8, 3};
  style.ItemSpacing = {6, 4};
  style.CellPadding = {4, 1};
  style.FrameRounding = style.GrabRounding = 3;
  style.WindowRounding = style.PopupRounding = 5;
  style.GrabMinSize = 8;
  style.ScrollbarSize = 10;
  style.DisabledAlpha = 0.4F;
  style.ScaleAllSizes(scale);
  ImGui::GetStyle() = style;
  load_font(std::round(15 * scale));
}

float em(float count) {
  return std::round(count * ImGui::GetFontSize());
}

}  // namespace viewer
}  // namespace uvsplat
