// The ticks, titles and colour bar around a plot.

#include <algorithm>
#include <cmath>

#include "viewer/plot.hpp"

namespace uvsplat::viewer {
namespace {

/// The anchor is the point of the text that goes at `place`, from (0, 0) at its top left to (1, 1).
void write(const std::string& text, ImVec2 place, ImVec2 anchor) {
  const ImVec2 size = ImGui::CalcTextSize(text.c_str());
  ImGui::GetWindowDrawList()->AddText({place.x - anchor.x * size.x, place.y - anchor.y * size.y},
                                      colours::quiet, text.c_str());
}

/// Reads from bottom to top. `left` is its left edge.
void write_upwards(const std::string& text, float left, float middle) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const int first = list.VtxBuffer.Size;
  // It is set where it is sure not to be clipped, and then turned into place.
  const ImVec2 start{std::ceil(list.GetClipRectMin().x), std::ceil(list.GetClipRectMin().y)};
  list.AddText(start, colours::quiet, text.c_str());
  const float bottom = std::round(middle + ImGui::CalcTextSize(text.c_str()).x / 2);
  for (int i = first; i < list.VtxBuffer.Size; ++i) {
    ImVec2& place = list.VtxBuffer[i].pos;
    place = {std::round(left) + place.y - start.y, bottom - (place.x - start.x)};
  }
}

void draw_line(ImVec2 from, ImVec2 size) {
  const ImVec2 start{std::floor(from.x), std::floor(from.y)};
  ImGui::GetWindowDrawList()->AddRectFilled(start, {start.x + size.x, start.y + size.y},
                                            colours::quiet);
}

}  // namespace

std::vector<AxisTick> Axis::ticks_between(double first, double last, double count) const {
  if (!ticks.empty()) return ticks;
  first = (origin + first) / unit;
  last = (origin + last) / unit;
  const double step = round_step(std::abs(last - first), count);
  std::vector<AxisTick> round;
  for (const double value : multiples_between(std::min(first, last), std::max(first, last), step))
    round.push_back({(value - first) / (last - first), tick_label(value)});
  return round;
}

std::vector<AxisTick> Plot::round_ticks(const Axis& axis, bool upright) const {
  const Point start = to_value({area_.low.x, area_.high.y});
  const Point end = to_value({area_.high.x, area_.low.y});
  const double room =
      std::max(upright ? area_.height() / em(2.4F) : area_.width() / em(3.2F), 4.5F);
  return upright ? axis.ticks_between(start.y, end.y, room)
                 : axis.ticks_between(start.x, end.x, room);
}

void Plot::draw_axes(const Axis& x, const Axis& y) const {
  const auto [low, high] = area_;
  const float tick = em(0.27F);
  ImGui::GetWindowDrawList()->AddRect({low.x - 1, low.y - 1}, {high.x + 1, high.y + 1},
                                      colours::rule);
  float free_from = -FLT_MAX;
  std::vector<AxisTick> along_x = round_ticks(x, false);
  std::ranges::sort(along_x, {}, &AxisTick::place);
  for (const auto& [place, text] : along_x) {
    const float at = low.x + static_cast<float>(place) * (area_.width() - 1);
    const float half = ImGui::CalcTextSize(text.c_str()).x / 2;
    draw_line({at, high.y}, {1, tick});
    if (at - half < free_from) continue;
    write(text, {at, high.y + tick + 1}, {0.5, 0});
    free_from = at + half + em(0.4F);
  }
  float widest = 0;
  for (const auto& [place, text] : round_ticks(y, true)) {
    const float at = high.y - 1 - static_cast<float>(place) * (area_.height() - 1);
    draw_line({low.x - tick, at}, {tick, 1});
    if (y.labelled) write(text, {low.x - tick - 3, at}, {1, 0.5});
    widest = std::max(widest, ImGui::CalcTextSize(text.c_str()).x);
  }
  write(x.title, {area_.centre().x, high.y + em(1.5F)}, {0.5, 0});
  if (y.labelled)
    write_upwards(y.title, low.x - std::max(em(2.6F), widest + em(1.6F)), area_.centre().y);
}

void Plot::draw_colour_bar(Stretch stretch, Palette palette, const DisplayUnit& unit,
                           const std::function<std::string(double)>& label) const {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const float left = area_.high.x + em(0.45F);
  const float right = left + em(0.6F);
  const auto height_of = [&](double fraction) {
    return area_.high.y - static_cast<float>(fraction) * area_.height();
  };
  constexpr int parts = 32;
  for (int part = 0; part < parts; ++part) {
    const auto colour = [&](int edge) {
      ImVec4 ink = palette_colour(palette, 1.0 * edge / parts);
      ink.w = 1;
      return ImGui::ColorConvertFloat4ToU32(ink);
    };
    list.AddRectFilledMultiColor({left, height_of((part + 1.0) / parts)},
                                 {right, height_of(1.0 * part / parts)}, colour(part + 1),
                                 colour(part + 1), colour(part), colour(part));
  }
  for (double* value : {&stretch.low, &stretch.high, &stretch.softening, &stretch.centre}) {
    *value /= unit.size;
  }
  float widest = em();
  for (const double value : stretch_ticks(stretch, std::min(em(1.5F) / area_.height(), 0.4F))) {
    const float at = height_of(stretch.fraction(value));
    const std::string text = label(value);
    const bool minor = value < 0.02 * stretch.high && stretch.kind != StretchKind::linear;
    if (minor && ImGui::CalcTextSize(text.c_str()).x > em(2.7F)) continue;
    draw_line({right, std::min(at, area_.high.y - 1)}, {em(0.2F), 1});
    write(text, {right + em(0.35F), at}, {0, 0.5});
    widest = std::max(widest, ImGui::CalcTextSize(text.c_str()).x);
  }
  write_upwards(unit.name, right + widest + em(0.5F), area_.centre().y);
}

}  // namespace uvsplat::viewer
