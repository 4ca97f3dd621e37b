#include "engine/core/units.hpp"
#include "engine/sky/simulator/sky.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

Point place_of(const DifmapComponent& component) {
  const SkyComponent source = component.on_sky();
  return {source.l, source.m};
}

void move_to(DifmapComponent& component, Point place) {
  component.values[DifmapComponent::radius] = std::hypot(place.x, place.y) / mas_rad;
  component.values[DifmapComponent::theta] = std::atan2(place.x, place.y) / degree_rad;
  component.errors = {};
}

void outline_about(const Plot& plot, Point centre, const Beam& shape, ImU32 colour) {
  std::vector<Point> outline = beam_outline(shape);
  for (Point& point : outline) point = {centre.x + point.x, centre.y + point.y};
  plot.outline(outline, colour);
}

double width_along(const std::vector<Point>& path) {
  return 2 * std::hypot(path.back().x - path.front().x, path.back().y - path.front().y);
}

/// A click makes a point, and a drag a round Gaussian. It starts with the brightness there.
DifmapComponent component_along(const live::Snapshot& shown, const std::vector<Point>& path) {
  using enum DifmapComponent::Parameter;
  const live::Plane& image = *shown[live::ImageKind::restored];
  const auto pixel = read_pixel(image, PlanePlacement::on_sky(image.host().geometry), path.front());
  DifmapComponent component{.is_gaussian = path.size() > 1};
  move_to(component, path.front());
  component.values[flux] = std::max(3 * image.levels.noise, pixel ? pixel->value : 0.0);
  component.values[major_axis] = width_along(path) / mas_rad;
  component.varies = {true, true, true, component.is_gaussian};
  return component;
}

}  // namespace

void component_tools(State& state, const Plot& plot) {
  std::vector<DifmapComponent>& components = state.request.components;
  Hold& hold = state.hold;
  ImDrawList& list = *ImGui::GetWindowDrawList();
  // The marks of a whole CLEAN model would hide the source.
  const bool are_marked = components.size() <= 100 || state.tool == Tool::component;
  for (std::size_t i = 0; are_marked && i < components.size(); ++i) {
    const ImU32 colour = hold.list == Hold::List::components && hold.index == i ? colours::warning
                                                                                : colours::overlay;
    const Point centre = place_of(components[i]);
    if (components[i].is_gaussian)
      outline_about(plot, centre, components[i].on_sky().shape, colour);
    const ImVec2 at = plot.to_screen(centre);
    const float arm = em(components.size() > 30 ? 0.1F : 0.3F);
    plot.clipped([&] {
      list.AddLine({at.x - arm, at.y}, {at.x + arm, at.y}, colour);
      list.AddLine({at.x, at.y - arm}, {at.x, at.y + arm}, colour);
    });
  }
  if (state.tool != Tool::component) return;
  if (plot.clicked()) {
    const auto distance = [&](const DifmapComponent& component) {
      return plot.distance_to(place_of(component));
    };
    const auto nearest = std::ranges::min_element(components, {}, distance);
    hold = nearest != components.end() && distance(*nearest) < em(0.5F)
               ? Hold{Hold::List::components,
                      static_cast<std::size_t>(nearest - components.begin()), -1, plot.name()}
               : Hold();
  }
  if (hold.plot == plot.name() && hold.index < components.size()) {
    if (ImGui::IsMouseDragging(ImGuiMouseButton_Left, 2))
      move_to(components[hold.index], plot.to_value(ImGui::GetIO().MousePos));
    widget_notes().sliding = true;
    if (!ImGui::IsMouseDown(ImGuiMouseButton_Left)) hold.plot.clear();
  } else if (const auto path = plot.trace(state.gesture, state.window.trail())) {
    components.push_back(component_along(*state.shown, *path));
    hold = {Hold::List::components, components.size() - 1};
  } else if (state.gesture.plot == plot.name()) {
    const double width = width_along(state.gesture.points);
    outline_about(plot, state.gesture.points.front(), {width, width}, colours::overlay);
  }
}

}  // namespace uvsplat::viewer
