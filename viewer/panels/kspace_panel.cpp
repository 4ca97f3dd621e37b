#include <algorithm>

#include <fmt/core.h>

#include "viewer/live/scan.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {

void kspace_panel(State& state, const Area& area) {
  const live::Scan& scan = *state.shown->data->scan;
  const live::SharedCloud& cloud = state.shown->points;
  const double reach = 0.52 * std::max(scan.made.size[0], scan.made.size[1]);
  const Plot plot("plot.kspace", below_heading(area),
                  {.home = {{-reach, -reach}, {reach, reach}}, .square = true, .hugs_home = true},
                  state.uv_view, true);
  if (!plot.usable()) return;
  ImGui::GetWindowDrawList()->AddText({plot.area().low.x, plot.area().low.y - em(1.45F)},
                                      colours::text,
                                      scan.made.size[2] > 1 ? "k-space, seen along z" : "k-space");
  state.uv_points.draw(state.painter, plot, cloud, {Palette::points}, false);
  plot.draw_colour_bar({.low = cloud->low, .high = cloud->high}, Palette::points,
                       {"log₁₀ of amplitude"});
  plot.draw_axes({"kx (cycles across the field)"}, {"ky (cycles across the field)"});
  if (const auto at = plot.pointer())
    state.readout = fmt::format("kx {:.4g}, ky {:.4g}", at->x, at->y);
}

}  // namespace uvsplat::viewer
