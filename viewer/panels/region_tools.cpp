#include <fmt/format.h>

#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

std::string region_statistics(const live::Snapshot& shown, live::ImageKind kind,
                              const Polygon& outline) {
  const HostImage& image = shown[kind]->host();
  std::size_t count = 0;
  double sum = 0;
  double squares = 0;
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (const std::size_t pixel : live::pixels_within(outline, image.geometry)) {
    const double value = image.pixels[pixel];
    if (!std::isfinite(value)) continue;
    ++count;
    sum += value;
    squares += value * value;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (count == 0) return "no pixels";
  const std::string own_unit = unit_of(shown, kind);
  const DisplayUnit unit = brightness_unit_for(std::max(-least, most), own_unit);
  const auto all = static_cast<double>(count);
  std::string text = fmt::format("{} pixels{}\nmean {:.4g}, rms {:.4g}\nmin {:.4g}, max {:.4g}",
                                 with_commas(count), unit.name.empty() ? "" : ", in " + unit.name,
                                 sum / all / unit.size, std::sqrt(squares / all) / unit.size,
                                 least / unit.size, most / unit.size);
  if (const auto pixels = live::pixels_per_jansky(own_unit, shown.beam, image.geometry))
    text += "\nflux " + flux_text(sum / *pixels) +
            own_unit.substr(std::min(own_unit.find(' '), own_unit.size()));
  return text;
}

std::vector<Point> handles_of(const live::SkyShape& shape) {
  if (shape.kind == live::SkyShape::Kind::polygon) return shape.outline.corners();
  return live::box_outline(shape.outline.bounds()).corners();
}

/// A handle of the shape that is held, or else the smallest shape under the pointer.
Hold take_hold(State& state, const Plot& plot) {
  if (const live::SkyShape* held = held_shape(state)) {
    const std::vector<Point> handles = handles_of(*held);
    const auto nearest = std::ranges::min_element(
        handles, {}, [&](Point handle) { return plot.distance_to(handle); });
    if (plot.distance_to(*nearest) < em(0.5F))
      return {state.hold.list, state.hold.index, static_cast<int>(nearest - handles.begin()),
              plot.name()};
  }
  Hold hold;
  double smallest = INFINITY;
  for (const Hold::List list : {Hold::List::regions, Hold::List::mask}) {
    const auto& shapes =
        list == Hold::List::mask ? state.request.mask.shapes : state.request.regions;
    for (std::size_t i = 0; i < shapes.size() && !ImGui::GetIO().KeyShift; ++i) {
      const Bounds& box = shapes[i].outline.bounds();
      if (box.width() * box.height() >= smallest ||
          !shapes[i].outline.contains(plot.to_value(ImGui::GetIO().MousePos)))
        continue;
      smallest = box.width() * box.height();
      hold = {list, i, -1, plot.name()};
    }
  }
  return hold;
}

void drag_shape(live::SkyShape& shape, int& handle, const Plot& plot) {
  const ImGuiIO& io = ImGui::GetIO();
  if (io.MouseDelta.x == 0 && io.MouseDelta.y == 0) return;
  const Point pointer = plot.to_value(io.MousePos);
  std::vector<Point> corners = shape.outline.corners();
  if (handle < 0) {
    for (Point& corner : corners)
      corner = {corner.x + io.MouseDelta.x / plot.scale().x,
                corner.y + io.MouseDelta.y / plot.scale().y};
  } else if (shape.kind == live::SkyShape::Kind::polygon) {
    corners.at(handle) = pointer;
  } else {
    shape = live::SkyShape::within(
        Bounds::of(std::array{handles_of(shape).at((handle + 2) % 4), pointer}), shape.kind,
        shape.erases);
    // The pointer may have crossed the opposite corner.
    const std::vector<Point> handles = handles_of(shape);
    handle = static_cast<int>(
        std::ranges::min_element(handles, {}, [&](Point one) { return plot.distance_to(one); }) -
        handles.begin());
    return;
  }
  shape.outline = Polygon(std::move(corners));
}

}  // namespace

bool region_tools(State& state, live::ImageKind kind, const Plot& plot) {
  Hold& hold = state.hold;
  const bool is_drawing = state.gesture.plot == plot.name();
  if (state.tool == Tool::region && plot.clicked() && !is_drawing) hold = take_hold(state, plot);
  live::SkyShape* const held = held_shape(state);
  const bool is_dragged = held != nullptr && hold.plot == plot.name();
  if (is_dragged) {
    if (!plot.clicked()) drag_shape(*held, hold.handle, plot);
    widget_notes().sliding = true;
    if (!ImGui::IsMouseDown(ImGuiMouseButton_Left)) hold.plot.clear();
  }
  for (const live::SkyShape& region : state.request.regions)
    plot.outline(region.outline.corners(), colours::accent);
  if (held == nullptr) return false;
  plot.outline(held->outline.corners(),
               hold.list == Hold::List::mask ? colours::mask : colours::accent);
  plot.clipped([&] {
    for (const Point& handle : handles_of(*held)) {
      const ImVec2 at = plot.to_screen(handle);
      ImGui::GetWindowDrawList()->AddRectFilled({at.x - em(0.2F), at.y - em(0.2F)},
                                                {at.x + em(0.2F), at.y + em(0.2F)}, colours::text);
    }
  });
  if (const live::SharedPlane& plane = (*state.shown)[kind]) {
    const std::string& text = state.statistics[static_cast<int>(kind)].get(
        plane, held->outline.corners(),
        [&] { return region_statistics(*state.shown, kind, held->outline); });
    plot.label(widget_notes().texts[std::string("statistics.") + title_of(kind)] = text, {0, 0});
  }
  return is_dragged;
}

void regions_section(State& state) {
  if (!section("Regions")) return;
  row("Shape");
  choice("region.kind", "What the Region tool draws", {"box", "ellipse", "polygon"},
         state.region_kind);
  row("");
  ImGui::BeginDisabled(held_shape(state) == nullptr);
  if (button("region.delete", "Delete",
             "Remove the region or the part of the mask that has handles (Del)", false,
             share_of_row(1)))
    delete_held(state);
  ImGui::EndDisabled();
}

}  // namespace uvsplat::viewer
