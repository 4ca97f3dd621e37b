#include <fmt/core.h>

#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

template <class Choices>
std::vector<std::string> names_of(const Choices& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto one : choices) names.emplace_back(name_of(one));
  return names;
}

void limits_row(Display& display) {
  constexpr std::array percentiles{0.0, 100.0, 99.9, 99.5, 99.0, 95.0, 90.0};
  const std::vector<std::string> names{"automatic", "all values", "99.9 %", "99.5 %",
                                       "99 %",      "95 %",       "90 %"};
  int chosen =
      static_cast<int>(std::ranges::find(percentiles, display.percentile) - percentiles.begin());
  row("Limits");
  if (choice("limits",
             "Spread the colours over this share of the pixels, or from the noise to the peak",
             std::span(names), chosen))
    display.percentile = percentiles.at(chosen);
}

}  // namespace

void display_section(State& state) {
  if (!section("Display")) return;
  Display& display = state.display;
  row("Colours");
  choice("colour_map", "Each map grows evenly in lightness (M)", names_of(colour_maps),
         display.map);
  row("Stretch");
  choice("stretch", "How values are spread over the colours (S)", names_of(stretch_kinds),
         display.stretch);
  limits_row(display);

  row("Contours");
  checkbox("contours", "", "Contours that double in level. Negative ones are blue. (C)",
           display.contours);
  ImGui::SameLine();
  ImGui::SetNextItemWidth(-FLT_MIN);
  // This slider changes no image, so CLEAN need not wait for it.
  const bool sliding = widget_notes().sliding;
  if (slider("contour_sigma", "The lowest contour, in units of each image's noise",
             {1, 100, SliderScale::Curve::log, 0.5},
             fmt::format("from {:g} σ", display.contour_sigma), display.contour_sigma))
    display.contours = true;
  widget_notes().sliding = sliding;

  checkbox("sky_coordinates", "RA and Dec", "Label the axes with coordinates, not offsets (A)",
           display.sky_coordinates);
  ImGui::SameLine(em(9.5F));
  checkbox("smooth", "Smooth", "Interpolate between enlarged pixels", display.smooth);
}

}  // namespace uvsplat::viewer
