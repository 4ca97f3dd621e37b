

#include <cmath>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "engine/plot/captions.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

using live::Colouring;

constexpr ImU32 excluded_colour = IM_COL32(255, 112, 112, 170);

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

void lasso_uv(State& state, const Plot& plot) {
  std::vector<Polygon>& regions = state.request.options.data.drawn_exclusions.uv;
  for (const Polygon& region : regions) {
    std::vector<Point> corners = region.corners();
    plot.outline(corners, excluded_colour);
    for (Point& corner : corners) corner = {-corner.x, -corner.y};
    plot.outline(corners, excluded_colour);
  }
  if (state.tool != Tool::lasso) return;
  if (auto path = plot.trace(state.gesture, state.window.trail()); path && path->size() >= 3) {
    regions.emplace_back(std::move(*path));
  } else if (state.gesture.plot == plot.name()) {
    plot.outline(state.gesture.points, colours::text);
  }
}

/// The baseline and the time of the nearest row within `reach`, if there is one.
std::string name_row_at(const live::OpenData& data, Point at, double reach) {
  std::pair<const SampleChunk*, std::size_t> nearest;
  double least = reach * reach;
  for (const SampleChunk& chunk : data.samples) {
    const auto [low, high] = std::ranges::minmax(chunk.inverse_wavelengths());
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      // A row's channels lie along a line through the origin.
      const auto [u, v, w] = chunk.uvw_m[row];
      const double along = (at.x * u + at.y * v) / (u * u + v * v);
      const double scale = std::copysign(std::clamp(std::abs(along), low, high), along);
      const double squared =
          (at.x - scale * u) * (at.x - scale * u) + (at.y - scale * v) * (at.y - scale * v);
      if (squared < least) std::tie(least, nearest) = std::pair(squared, std::pair(&chunk, row));
    }
  }
  const auto [chunk, row] = nearest;
  if (chunk == nullptr) return {};
  return fmt::format("{} at {} UTC", data.baseline_name(chunk->antenna1[row], chunk->antenna2[row]),
                     clock_time(chunk->time_s[row]));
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
    state.uv_points.draw(state.painter, plot, cloud, {palette}, is_hurried(state));
    plot.draw_colour_bar({.low = cloud->low, .high = cloud->high}, palette, colour_unit(*cloud),
                         [&](double value) {
                           if (cloud->colouring != Colouring::antenna) return tick_label(value);
                           return value == std::floor(value)
                                      ? state.shown->data->antenna_name(static_cast<int>(value))
                                      : "";
                         });
  } else {
    plot.fill_background();
  }
  plot.draw_axes({"u (" + unit.name + ")", unit.size}, {"v (" + unit.name + ")", unit.size});
  lasso_uv(state, plot);
  if (const auto at = plot.pointer()) {
    const double distance = std::max(std::hypot(at->x, at->y), 1.0);
    state.readout = join_captions(
        {name_row_at(*state.shown->data, *at, em(0.5F) / std::abs(plot.scale().x)),
         fmt::format(
             "u {0:.4g} {3}, v {1:.4g} {3}  ·  a baseline of {2:.4g} {3}, with fringes {4} apart",
             at->x / unit.size, at->y / unit.size, distance / unit.size, unit.name,
             format_angle(1 / distance))});
  }
}

}  // namespace uvsplat::viewer
