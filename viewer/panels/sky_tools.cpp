#include <cmath>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/plane_renderer.hpp"

namespace uvsplat::viewer {
namespace {

using live::ImageKind;

using Kind = live::SkyShape::Kind;

Kind kind_drawn(const State& state) {
  if (state.tool == Tool::region) return state.region_kind;
  return state.tool == Tool::polygon   ? Kind::polygon
         : state.tool == Tool::ellipse ? Kind::ellipse
                                       : Kind::box;
}

void add_shape(State& state, live::SkyShape shape) {
  if (state.tool == Tool::region) {
    state.hold = {Hold::List::regions, state.request.regions.size()};
    state.request.regions.push_back(std::move(shape));
    if (state.shown->cube) state.display.detail = Detail::spectrum;
  } else {
    shape.erases = ImGui::GetIO().KeyShift;
    state.request.mask.shapes.push_back(std::move(shape));
  }
}

void click_polygon(State& state, const Plot& plot) {
  Gesture& gesture = state.gesture;
  const ImVec2 pointer = ImGui::GetIO().MousePos;
  const auto is_near = [&](Point corner) { return plot.distance_to(corner) < em(0.5F); };
  if (plot.clicked() && gesture.plot != plot.name()) gesture = {plot.name()};
  if (gesture.plot != plot.name()) return;
  std::vector<Point>& corners = gesture.points;
  const bool closes = corners.size() >= 3 &&
                      (key_pressed(ImGuiKey_Enter) ||
                       (plot.clicked() && (is_near(corners.front()) || is_near(corners.back()))));
  if (closes) {
    add_shape(state, {Polygon(std::exchange(gesture, {}).points)});
    return;
  }
  if (plot.clicked()) corners.push_back(plot.to_value(pointer));
  std::vector<Point> path = corners;
  if (plot.pointer()) path.push_back(*plot.pointer());
  plot.outline(path, colours::mask, false);
}

Bounds box_between_ends(const std::vector<Point>& path) {
  return Bounds::of(std::array{path.front(), path.back()});
}

void finish_drag(State& state, const Plot& plot, Bounds box) {
  const bool clicked = std::min(box.width(), box.height()) * std::abs(plot.scale().x) < 3;
  if (state.tool == Tool::ripple) {
    if (clicked) {
      const double reach = plot.area().width() / 5 / std::abs(plot.scale().x);
      box = {{box.low.x - reach, box.low.y - reach}, {box.low.x + reach, box.low.y + reach}};
    }
    state.request.ripple = box;
    state.request.colouring = live::Colouring::ripple;
    state.display.detail = Detail::ripple;
  } else if (!clicked) {
    add_shape(state, live::SkyShape::within(box, kind_drawn(state)));
  }
}

void drag_box(State& state, const Plot& plot) {
  if (const auto path = plot.trace(state.gesture, state.window.trail())) {
    finish_drag(state, plot, box_between_ends(*path));
  } else if (state.gesture.plot == plot.name()) {
    const Bounds box = box_between_ends(state.gesture.points);
    const Polygon shape = live::SkyShape::within(box, kind_drawn(state)).outline;
    plot.outline(shape.corners(), state.tool >= Tool::box ? colours::mask : colours::accent);
  }
}

}  // namespace

void sky_tools(State& state, ImageKind kind, const Plot& plot) {
  const bool is_taken = region_tools(state, kind, plot);
  component_tools(state, plot);
  if (!is_taken && (state.tool == Tool::region || state.tool >= Tool::ripple))
    kind_drawn(state) == Kind::polygon ? click_polygon(state, plot) : drag_box(state, plot);
  if (state.request.ripple && kind == ImageKind::residual)
    plot.outline(live::box_outline(*state.request.ripple).corners(), colours::warning);
}

}  // namespace uvsplat::viewer
