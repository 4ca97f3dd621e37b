#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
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

/// An empty field leaves that end to the choice above.
void typed_limits_row(State& state) {
  static std::array<std::string, 2> texts;
  static std::array<bool, 2> is_edited{};
  row("From, to");
  const float width = share_of_row(2);
  for (int i = 0; i < 2; ++i) {
    std::optional<double>& limit = state.display.typed_limits[i];
    if (!is_edited[i]) texts[i] = limit ? fmt::format("{:g}", *limit) : "";
    if (i > 0) ImGui::SameLine();
    ImGui::SetNextItemWidth(width);
    const std::string name = i == 0 ? "limits.low" : "limits.high";
    text_field(name, texts[i]);
    describe_item(name, "In the image's unit, or such as 2mJy");
    is_edited[i] = ImGui::IsItemActive();
    if (!ImGui::IsItemDeactivatedAfterEdit()) continue;
    report_trouble(state, [&] {
      limit = trimmed(texts[i]).empty() ? std::nullopt
                                        : std::optional(parse_flux_jy(as_typed(texts[i])));
    });
  }
}

void contour_source_row(State& state) {
  Display& display = state.display;
  row("of");
  ImGui::SetNextItemWidth(-em(3.2F));
  std::vector<std::string> names{"each image", "dirty", "residual", "restored"};
  if (state.pinned.plane) names.emplace_back("pinned");
  if (choice("contour_source", "Whose contours lie over each image", names, display.contour_source))
    display.contours = true;
  ImGui::SameLine();
  const live::SharedPlane& plane = (*state.shown)[live::ImageKind::restored];
  if (!button("pin", "Pin",
              "Keep the restored image's contours over any other plane, moment or file", false,
              share_of_row(1)) ||
      !plane)
    return;
  state.pinned = {plane, SkyFrame::of(*state.shown->data)};
  display.contour_source = ContourSource::pinned;
  display.contours = true;
}

}  // namespace

void display_section(State& state) {
  if (!section("Display")) return;
  Display& display = state.display;
  row("Colours");
  std::vector<std::string> maps = names_of(colour_maps);
  maps.emplace_back(name_of(ColourMap::blue_red));
  choice("colour_map", "The last diverges from zero, and the others grow evenly in lightness (M)",
         maps, display.map);
  row("");
  checkbox("inverted", "Inverted", "Run the colours from their other end (I)", display.inverted);
  row("Stretch");
  choice("stretch", "How values are spread over the colours (S)", names_of(stretch_kinds),
         display.stretch);
  limits_row(display);
  typed_limits_row(state);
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
  contour_source_row(state);

  checkbox("sky_coordinates", "RA and Dec", "Label the axes with coordinates, not offsets (A)",
           display.sky_coordinates);
  ImGui::SameLine(em(9.5F));
  checkbox("smooth", "Smooth", "Interpolate between enlarged pixels", display.smooth);
}

}  // namespace uvsplat::viewer
