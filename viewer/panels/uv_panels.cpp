// The two plots of samples: the uv plane, and amplitude against distance.

#include <cmath>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

using live::Colouring;

constexpr ImU32 excluded_colour = IM_COL32(255, 112, 112, 170);

Palette palette_for(Colouring colouring) {
  if (colouring == Colouring::phase || colouring == Colouring::antenna) return Palette::cyclic;
  return colouring == Colouring::ripple ? Palette::blame : Palette::points;
}

DisplayUnit colour_unit(const live::PointCloud& cloud) {
  switch (cloud.colouring) {
    case Colouring::amplitude:
      return brightness_unit_for(cloud.high, "Jy");
    case Colouring::phase:
      return {"degrees"};
    case Colouring::weight:
      return {"log₁₀ of relative weight"};
    case Colouring::time:
      return cloud.high < 1 ? DisplayUnit{"minutes", 1.0 / 60} : DisplayUnit{"hours"};
    case Colouring::frequency:
      return cloud.high < 1e9 ? DisplayUnit{"MHz", 1e6} : DisplayUnit{"GHz", 1e9};
    case Colouring::antenna:
      return {"antenna"};
    case Colouring::ripple:
      break;
  }
  return {"share of the ripple"};
}

double reach_of(const live::OpenData& data) {
  const double longest = data.extent.max_uv;
  return longest > 0 ? 1.04 * longest : 1;
}

void lasso(State& state, const Plot& plot, std::vector<Polygon>& regions, bool mirrored) {
  for (const Polygon& region : regions) {
    std::vector<Point> corners = region.corners();
    plot.outline(corners, excluded_colour);
    for (Point& corner : corners) corner = {-corner.x, -corner.y};
    if (mirrored) plot.outline(corners, excluded_colour);
  }
  if (state.tool != Tool::lasso) return;
  if (auto path = plot.trace(state.gesture, state.window.trail()); path && path->size() >= 3) {
    remember_edits(state);
    regions.emplace_back(std::move(*path));
  } else if (state.gesture.plot == plot.name()) {
    plot.outline(state.gesture.points, colours::text);
  }
}

bool hurried(const State& state) {
  return state.request.moving || state.shown->share < 1 ||
         !state.shown->same_dirty_images(state.request);
}

void colouring_choice(State& state, const Area& area) {
  std::vector<std::string> names{"amplitude", "phase", "weight", "time", "frequency", "antenna"};
  if (state.request.ripple) names.emplace_back("ripple");
  const bool roomy = area.width() > em(18);
  ImGui::SetCursorScreenPos({area.low.x + em(roomy ? plot_margin : 0.5F), area.low.y});
  ImGui::AlignTextToFramePadding();
  ImGui::TextUnformatted(roomy ? "uv plane, by" : "uv, by");
  ImGui::SameLine();
  ImGui::SetNextItemWidth(em(7.2F));
  choice("colouring", "What the points' colours show. Where points crowd, they are brighter.",
         names, state.request.colouring);
}

}  // namespace

void coverage_panel(State& state, const Area& area) {
  const Area body = below_heading(area);
  colouring_choice(state, area);
  const double reach = reach_of(*state.shown->data);
  const Plot plot("plot.uv", body,
                  {.home = {{-reach, -reach}, {reach, reach}}, .flipped = true, .square = true},
                  state.uv_view, state.tool != Tool::lasso);
  if (!plot.usable()) return;
  const DisplayUnit unit = wavelength_unit(reach / state.uv_view.zoom.x);
  if (const live::SharedCloud& cloud = state.shown->points) {
    const Palette palette = palette_for(cloud->colouring);
    state.uv_points.draw(state.painter, plot, cloud, {palette}, hurried(state));
    plot.draw_colour_bar({.low = cloud->low, .high = cloud->high}, palette, colour_unit(*cloud));
  } else {
    plot.fill_background();
  }
  plot.draw_axes({"u (" + unit.name + ")", unit.size}, {"v (" + unit.name + ")", unit.size});
  lasso(state, plot, state.request.options.data.drawn_exclusions.uv, true);
  if (const auto at = plot.pointer()) {
    const double distance = std::max(std::hypot(at->x, at->y), 1.0);
    state.readout = fmt::format(
        "u {0:.4g} {3}, v {1:.4g} {3}  ·  a baseline of {2:.4g} {3}, with fringes {4} apart",
        at->x / unit.size, at->y / unit.size, distance / unit.size, unit.name,
        format_angle(1 / distance));
  }
}

void amplitude_panel(State& state, const Area& area) {
  const live::Snapshot& shown = *state.shown;
  const live::OpenData& data = *shown.data;
  const Area body = below_heading(area);
  ImGui::SetCursorScreenPos({area.low.x + em(plot_margin), area.low.y});
  ImGui::AlignTextToFramePadding();
  ImGui::TextUnformatted("Amplitude");
  if (shown.model_points) {
    ImGui::SameLine();
    ImGui::TextColored(ImColor(colours::model), "and model");
  }
  const double reach = reach_of(data);
  const Plot plot("plot.amplitude", body,
                  {.home = {{-0.02 * reach, 0}, {reach, 1.06 * data.largest_amplitude}},
                   .has_colour_bar = false},
                  state.amplitude_view, state.tool != Tool::lasso);
  if (!plot.usable()) return;
  if (shown.points) {
    state.amplitude_points.draw(state.painter, plot, shown.points,
                                {palette_for(shown.points->colouring), true}, hurried(state));
  } else {
    plot.fill_background();
  }
  if (shown.model_points) {
    state.model_points.draw(state.painter, plot, shown.model_points, {Palette::model, true, true},
                            hurried(state));
  }
  const DisplayUnit length = wavelength_unit(reach / state.amplitude_view.zoom.x);
  const DisplayUnit flux = brightness_unit_for(data.largest_amplitude, "Jy");
  plot.draw_axes({"uv distance (" + length.name + ")", length.size}, {flux.name, flux.size});
  // The first product's amplitudes decide for all.
  if (shown.plane.product == 0)
    lasso(state, plot, state.request.options.data.drawn_exclusions.amplitude, false);
  if (const auto at = plot.pointer()) {
    state.readout = fmt::format("{:.4g} {} at {:.4g} {}", at->y / flux.size, flux.name,
                                at->x / length.size, length.name);
  }
}

}  // namespace uvsplat::viewer
