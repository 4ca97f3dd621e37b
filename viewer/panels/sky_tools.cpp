#include <cmath>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/plane_renderer.hpp"

namespace uvsplat::viewer {
namespace {

using live::ImageKind;

std::string box_statistics(const live::Snapshot& shown, ImageKind kind, const Bounds& box) {
  const HostImage& image = shown[kind]->host;
  const ImageGeometry& geometry = image.geometry;
  const PlanePlacement placement = PlanePlacement::on_sky(geometry);
  const Bounds pixels =
      Bounds::of(std::array{placement.pixel_of(box.low), placement.pixel_of(box.high)});
  const auto index = [](double place, int size) {
    return static_cast<int>(std::clamp(std::ceil(place), 0.0, 1.0 * size));
  };
  std::size_t count = 0;
  double sum = 0;
  double squares = 0;
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (int y = index(pixels.low.y, geometry.height); y < index(pixels.high.y, geometry.height);
       ++y) {
    for (int x = index(pixels.low.x, geometry.width); x < index(pixels.high.x, geometry.width);
         ++x) {
      const double value = image.at(x, y);
      if (!std::isfinite(value) || !geometry.on_sky(x, y)) continue;
      ++count;
      sum += value;
      squares += value * value;
      least = std::min(least, value);
      most = std::max(most, value);
    }
  }
  if (count == 0) return "no pixels";
  const std::string own_unit = unit_of(shown, kind);
  const DisplayUnit unit = brightness_unit_for(std::max(-least, most), own_unit);
  const auto all = static_cast<double>(count);
  std::string text = fmt::format("{} pixels{}\nmean {:.4g}, rms {:.4g}\nmin {:.4g}, max {:.4g}",
                                 with_commas(count), unit.name.empty() ? "" : ", in " + unit.name,
                                 sum / all / unit.size, std::sqrt(squares / all) / unit.size,
                                 least / unit.size, most / unit.size);
  if (lower_case(own_unit) == "jy/pixel") return text + "\nflux " + flux_text(sum);
  if (lower_case(own_unit) != "jy/beam" || !shown.beam || geometry.scale_rad == 0) return text;
  const double beam_pixels = pi / (4 * std::numbers::ln2) * shown.beam->major_rad *
                             shown.beam->minor_rad / std::pow(geometry.scale_rad, 2);
  return text + "\nflux " + flux_text(sum / beam_pixels);
}

void add_shape(State& state, Polygon outline) {
  remember_edits(state);
  state.request.mask.shapes.push_back({std::move(outline), ImGui::GetIO().KeyShift});
}

void click_polygon(State& state, const Plot& plot) {
  Gesture& gesture = state.gesture;
  const ImVec2 pointer = ImGui::GetIO().MousePos;
  const auto is_near = [&](Point corner) {
    return std::hypot(plot.to_screen(corner).x - pointer.x, plot.to_screen(corner).y - pointer.y) <
           em(0.5F);
  };
  if (plot.clicked() && gesture.plot != plot.name()) gesture = {plot.name()};
  if (gesture.plot != plot.name()) return;
  std::vector<Point>& corners = gesture.points;
  const bool closes = corners.size() >= 3 &&
                      (ImGui::IsKeyPressed(ImGui::GetKeyIndex(ImGuiKey_Enter)) ||
                       (plot.clicked() && (is_near(corners.front()) || is_near(corners.back()))));
  if (closes) {
    add_shape(state, Polygon(std::exchange(gesture, {}).points));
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
  if (state.tool == Tool::statistics) {
    state.statistics_box = clicked ? std::nullopt : std::optional(box);
  } else if (state.tool == Tool::ripple) {
    if (clicked) {
      const double reach = plot.area().width() / 5 / std::abs(plot.scale().x);
      box = {{box.low.x - reach, box.low.y - reach}, {box.low.x + reach, box.low.y + reach}};
    }
    state.request.ripple = box;
    state.request.colouring = live::Colouring::ripple;
    state.display.detail = Detail::ripple;
  } else if (!clicked) {
    add_shape(state, state.tool == Tool::box ? live::box_outline(box) : live::ellipse_outline(box));
  }
}

void drag_box(State& state, const Plot& plot) {
  if (const auto path = plot.trace(state.gesture, state.window.trail())) {
    finish_drag(state, plot, box_between_ends(*path));
  } else if (state.gesture.plot == plot.name()) {
    const Bounds box = box_between_ends(state.gesture.points);
    const Polygon shape =
        state.tool == Tool::ellipse ? live::ellipse_outline(box) : live::box_outline(box);
    plot.outline(shape.corners(), state.tool >= Tool::box ? colours::mask : colours::accent);
  }
}

}  // namespace

void sky_tools(State& state, ImageKind kind, const Plot& plot) {
  if (state.tool == Tool::polygon) {
    click_polygon(state, plot);
  } else if (state.tool != Tool::pan && state.tool != Tool::lasso) {
    drag_box(state, plot);
  }
  if (state.request.ripple && kind == ImageKind::residual)
    plot.outline(live::box_outline(*state.request.ripple).corners(), colours::warning);

  const live::SharedPlane& plane = (*state.shown)[kind];
  if (!state.statistics_box || !plane) return;
  const Bounds& box = *state.statistics_box;
  plot.outline(live::box_outline(box).corners(), colours::accent);
  const std::string& text = state.statistics[static_cast<int>(kind)].get(
      plane, box, [&] { return box_statistics(*state.shown, kind, box); });
  plot.label(text, {0, 0});
  widget_notes().texts[std::string("statistics.") + title_of(kind)] = text;
}

}  // namespace uvsplat::viewer
