#include "viewer/plot.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "viewer/widgets.hpp"

namespace uvsplat::viewer {

Plot::Plot(std::string name, const Area& outer, const PlotShape& shape, View& view, bool left_pans)
    : name_(std::move(name)) {
  lay_out(outer, shape, view);
  if (!usable()) return;
  ImGui::SetCursorScreenPos(area_.low);
  ImGui::InvisibleButton(name_.c_str(), {area_.width(), area_.height()},
                         ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonRight |
                             ImGuiButtonFlags_MouseButtonMiddle);
  describe_item(name_);
  hovered_ = ImGui::IsItemHovered();
  held_ = ImGui::IsItemActive();
  clicked_ = ImGui::IsItemClicked();
  if (hovered_) ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeAll);
  navigate(view, shape.square, left_pans);
  lay_out(outer, shape, view);
}

void Plot::lay_out(const Area& outer, const PlotShape& shape, const View& view) {
  area_ = {{outer.low.x + em(shape.left_margin), outer.low.y + em(0.3F)},
           {outer.high.x - em(shape.has_colour_bar ? 5.2F : 1), outer.high.y - em(2.8F)}};
  scale_ = {std::max(area_.width(), 1.0F) / shape.home.width(),
            std::max(area_.height(), 1.0F) / shape.home.height()};
  if (shape.square) scale_.x = scale_.y = std::min(scale_.x, scale_.y);
  scale_ = {scale_.x * view.zoom.x, scale_.y * view.zoom.y};
  if (shape.hugs_home) {
    const auto spare = [](float room, double size, double zoom) {
      return static_cast<float>(std::max(room - size / std::min(zoom, 1.0), 0.0) / 2);
    };
    const ImVec2 inset{spare(area_.width(), shape.home.width() * scale_.x, view.zoom.x),
                       spare(area_.height(), shape.home.height() * scale_.y, view.zoom.y)};
    area_ = {{area_.low.x + inset.x, area_.low.y + inset.y},
             {area_.high.x - inset.x, area_.high.y - inset.y}};
  }
  area_ = {{std::ceil(area_.low.x), std::ceil(area_.low.y)},
           {std::floor(area_.high.x), std::floor(area_.high.y)}};
  scale_ = {shape.flipped ? -scale_.x : scale_.x, -scale_.y};
  centre_ = {shape.home.centre().x + view.shift.x, shape.home.centre().y + view.shift.y};
}

void Plot::navigate(View& view, bool square, bool left_pans) const {
  const ImGuiIO& io = ImGui::GetIO();
  if (held_ && (left_pans || !ImGui::IsMouseDown(ImGuiMouseButton_Left))) {
    view.shift.x -= io.MouseDelta.x / scale_.x;
    view.shift.y -= io.MouseDelta.y / scale_.y;
  }
  if (!hovered_) return;
  if (left_pans && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) view = {};
  if (io.MouseWheel == 0) return;
  const Point fixed = to_value(io.MousePos);
  const auto zoom = [&](double Point::* axis) {
    const double before = view.zoom.*axis;
    view.zoom.*axis = std::clamp(before * std::pow(1.25, io.MouseWheel), 0.25, 1e4);
    view.shift.*axis += (fixed.*axis - centre_.*axis) * (1 - before / view.zoom.*axis);
  };
  if (square || !io.KeyShift) zoom(&Point::x);
  zoom(&Point::y);
}

ImVec2 Plot::to_screen(Point value) const {
  return {static_cast<float>(area_.centre().x + (value.x - centre_.x) * scale_.x),
          static_cast<float>(area_.centre().y + (value.y - centre_.y) * scale_.y)};
}

Point Plot::to_value(ImVec2 place) const {
  return {centre_.x + (place.x - area_.centre().x) / scale_.x,
          centre_.y + (place.y - area_.centre().y) / scale_.y};
}

float Plot::distance_to(Point value) const {
  const ImVec2 pointer = ImGui::GetIO().MousePos;
  return std::hypot(to_screen(value).x - pointer.x, to_screen(value).y - pointer.y);
}

std::optional<Point> Plot::pointer() const {
  if (!hovered_) return {};
  const ImVec2 place = ImGui::GetIO().MousePos;
  return to_value({place.x + 0.5F, place.y + 0.5F});
}

std::optional<std::vector<Point>> Plot::trace(Gesture& gesture,
                                              std::span<const ImVec2> trail) const {
  if (clicked_) gesture = {name_, {to_value(ImGui::GetIO().MousePos)}};
  if (gesture.plot != name_) return {};
  for (const ImVec2 place : trail) {
    const ImVec2 last = to_screen(gesture.points.back());
    if (std::hypot(place.x - last.x, place.y - last.y) >= 2)
      gesture.points.push_back(to_value(place));
  }
  if (ImGui::IsMouseDown(ImGuiMouseButton_Left)) return {};
  return std::exchange(gesture, {}).points;
}

void Plot::clipped(const std::function<void()>& draw) const {
  ImGui::GetWindowDrawList()->PushClipRect(area_.low, area_.high, true);
  draw();
  ImGui::GetWindowDrawList()->PopClipRect();
}

void Plot::fill_background() const {
  ImGui::GetWindowDrawList()->AddRectFilled(area_.low, area_.high, colours::plot);
}

void Plot::outline(std::span<const Point> corners, ImU32 colour, bool closed) const {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  clipped([&] {
    for (const Point& corner : corners) list.PathLineTo(to_screen(corner));
    list.PathStroke(colour, closed ? ImDrawFlags_Closed : 0,
                    std::max(ImGui::GetFontSize() / 11, 1.0F));
  });
}

void Plot::label(const std::string& text, ImVec2 anchor, ImU32 colour) const {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const float pad = em(0.3F);
  const float wrap = area_.width() - 4 * pad;
  const ImVec2 size = ImGui::CalcTextSize(text.c_str(), nullptr, false, wrap);
  const ImVec2 at{
      std::round(area_.low.x + 2 * pad + anchor.x * (wrap - size.x)),
      std::round(area_.low.y + 2 * pad + anchor.y * (area_.height() - 4 * pad - size.y))};
  clipped([&] {
    list.AddRectFilled({at.x - pad, at.y - pad / 2}, {at.x + size.x + pad, at.y + size.y + pad / 2},
                       colours::veil, pad);
    list.AddText(nullptr, 0, at, colour, text.c_str(), nullptr, wrap);
  });
}

DisplayUnit wavelength_unit(double largest) {
  if (largest >= 2e9) return {"Gλ", 1e9};
  if (largest >= 1e6) return {"Mλ", 1e6};
  if (largest >= 1e3) return {"kλ", 1e3};
  return {"λ", 1};
}

}  // namespace uvsplat::viewer
