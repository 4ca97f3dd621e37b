#include <cmath>

#include <fmt/core.h>

#include "viewer/panels/panels.hpp"
#include "viewer/plane_renderer.hpp"

namespace uvsplat::viewer {
namespace {

using live::GridQuantity;

void controls(State& state, const Area& area) {
  live::GridRequest& wanted = state.display.grid;
  const live::GridPicture* grid = state.shown->grid.get();
  ImGui::SetCursorScreenPos(
      {area.low.x + (area.width() > em(21) ? em(plot_margin) : 0), area.low.y});
  ImGui::SetNextItemWidth(em(7.2F));
  if (choice("grid.quantity",
             "The weighted samples' grid, the weights' grid, or the texture that holds the kernel",
             {"amplitude", "phase", "weight", "kernel"}, wanted.quantity))
    state.grid_view = {};
  if (grid == nullptr || grid->plane_count == 1 || wanted.quantity == GridQuantity::kernel) return;
  ImGui::SameLine();
  ImGui::SetNextItemWidth(area.high.x - em() - ImGui::GetCursorScreenPos().x);
  double plane = std::min(wanted.plane, grid->plane_count - 1) + 1;
  const DisplayUnit unit = wavelength_unit(std::abs(grid->w));
  slider("grid.plane",
         fmt::format("The w-plane. This one is at w = {:.4g} {}.", grid->w / unit.size, unit.name),
         {.low = 1, .high = 1.0 * grid->plane_count, .step = 1},
         fmt::format("plane {} of {}", plane, grid->plane_count), plane);
  wanted.plane = static_cast<int>(plane) - 1;
}

PlaneStyle style_for(const State& state, const live::GridPicture& grid) {
  const double largest = grid.plane->levels.maximum > 0 ? grid.plane->levels.maximum : 1;
  const Palette palette = palette_of(state.display.map);
  if (grid.request.quantity == GridQuantity::phase)
    return {{.low = -180, .high = 180}, Palette::cyclic, true};
  if (grid.request.quantity == GridQuantity::kernel)
    return {{StretchKind::sqrt, 0, largest}, palette};
  return {{StretchKind::log, 0, largest, 1e-3 * largest}, palette};
}

}  // namespace

void grid_panel(State& state, const Area& area) {
  const Area below_tabs{{area.low.x, area.low.y + em(0.15F)}, area.high};
  const Area body = below_heading(below_tabs);
  controls(state, below_tabs);
  const live::GridPicture* grid = state.shown->grid.get();
  if (grid == nullptr || !grid->plane) {
    placeholder(body, grid == nullptr ? "Gridding…"
                      : grid->request.quantity == GridQuantity::kernel
                          ? "The kernel comes from its formula, with no texture."
                          : "No sample touches this plane.");
    return;
  }
  const bool kernel = grid->request.quantity == GridQuantity::kernel;
  const PlanePlacement placement{grid->origin, grid->step, !kernel};
  const double reach =
      state.shown->data->extent.max_uv * 1.04 + grid->support * std::abs(grid->step.x);
  const Bounds home = kernel ? placement.bounds(grid->plane->host().geometry)
                             : Bounds{{-reach, -reach}, {reach, reach}};
  const Plot plot("plot.grid", body, {.home = home, .flipped = !kernel, .square = !kernel},
                  state.grid_view, true);
  if (!plot.usable()) return;
  const PlaneStyle style = style_for(state, *grid);
  plot.fill_background();
  plot.clipped([&] { draw_plane(state.painter, plot, grid->plane, placement, style); });

  const DisplayUnit length = wavelength_unit(reach / state.grid_view.zoom.x);
  const DisplayUnit unit = kernel ? DisplayUnit{fmt::format("kernel of {} cells", grid->support)}
                           : style.phase ? DisplayUnit{"degrees"}
                                         : DisplayUnit{"share of the peak", style.stretch.high};
  plot.draw_colour_bar(style.stretch, style.palette, unit);
  if (kernel) {
    plot.draw_axes({"Place in the cell"}, {"Tap"});
  } else {
    plot.draw_axes({"u (" + length.name + ")", length.size},
                   {"v (" + length.name + ")", length.size});
  }
  const auto at = plot.pointer();
  const auto pixel = at ? read_pixel(*grid->plane, placement, *at) : std::nullopt;
  if (!pixel) return;
  state.readout =
      kernel ? fmt::format("{:.6g} for tap {}, at texel {}", pixel->value, pixel->y, pixel->x)
             : fmt::format("{0:.5g}{1} at u {2:.4g} {4}, v {3:.4g} {4}", pixel->value,
                           style.phase ? "°" : "", at->x / length.size, at->y / length.size,
                           length.name);
}

}  // namespace uvsplat::viewer
