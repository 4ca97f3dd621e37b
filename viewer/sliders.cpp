#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "viewer/widgets.hpp"

namespace uvsplat::viewer {
namespace {

/// A slider's groove, as the last item.
class Track {
 public:
  Track(const std::string& name, const std::string& tip) {
    ImGui::InvisibleButton(name.c_str(),
                           {std::max(ImGui::CalcItemWidth(), em(2)), ImGui::GetFrameHeight()});
    describe_item(name, tip);
    area_ = {ImGui::GetItemRectMin(), ImGui::GetItemRectMax()};
  }

  double pointer() const {
    return (ImGui::GetIO().MousePos.x - area_.low.x - grip_ / 2) / (area_.width() - grip_);
  }

  void draw(double from, double to, bool two_grips, const std::string& text) const {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const float round = ImGui::GetStyle().FrameRounding;
    const bool lively = ImGui::IsItemHovered() || ImGui::IsItemActive();
    list.AddRectFilled(area_.low, area_.high,
                       ImGui::GetColorU32(lively ? ImGuiCol_FrameBgHovered : ImGuiCol_FrameBg),
                       round);
    list.AddRectFilled({left_of(from), area_.low.y}, {left_of(to) + grip_, area_.high.y},
                       ImGui::GetColorU32(ImGuiCol_Header, 0.55F), round);
    const ImVec2 size = ImGui::CalcTextSize(text.c_str());
    const ImU32 colour =
        ImGui::GetColorU32(lively ? ImGuiCol_SliderGrabActive : ImGuiCol_SliderGrab);
    for (const double end : {two_grips ? from : to, to}) {
      const float left = left_of(end);
      // A grip that would cut the text is a mark beneath it.
      const bool under_text = std::abs(left + grip_ / 2 - area_.centre().x) < size.x / 2 + grip_;
      list.AddRectFilled({left, under_text ? area_.high.y - em(0.15F) : area_.low.y},
                         {left + grip_, area_.high.y}, colour);
    }
    list.AddText({area_.centre().x - size.x / 2, area_.centre().y - size.y / 2},
                 ImGui::GetColorU32(ImGuiCol_Text), text.c_str());
  }

 private:
  float left_of(double fraction) const {
    return std::round(area_.low.x + static_cast<float>(fraction) * (area_.width() - grip_));
  }

  Area area_;
  float grip_ = em(0.35F);
};

/// A bare number is in the slider's own unit.
std::optional<double> typed_value(const SliderScale& scale, std::string_view text) {
  if (const std::optional<double> number = parse_number(trimmed(text)); number || !scale.parse)
    return number;
  try {
    return scale.parse(as_typed(std::string(text))) / scale.unit;
  } catch (const UsageError&) {
    return {};
  }
}

/// Opens a field for the value of the last item.
bool type_number(const std::string& name, const SliderScale& scale, bool open, double& value) {
  static std::string text;
  const std::string field = name + ".typed";
  if (open) {
    text = fmt::format("{:g}", value);
    ImGui::OpenPopup(field.c_str());
  }
  if (!begin_list(field.c_str())) return false;
  if (ImGui::IsWindowAppearing()) ImGui::SetKeyboardFocusHere();
  ImGui::SetNextItemWidth(em(8));
  const bool entered = text_field(field, text);
  const std::optional<double> number = typed_value(scale, text);
  if (entered && !number) ImGui::SetKeyboardFocusHere(-1);
  if (!number)
    ImGui::TextDisabled(scale.parse ? "Type a number, with or without a unit"
                                    : "Type a number, such as 0.5");
  const bool done = entered && number;
  if (done) {
    value = *number;
    ImGui::CloseCurrentPopup();
  }
  ImGui::EndPopup();
  return done;
}

}  // namespace

double SliderScale::value(double fraction) const {
  if (fraction <= 0 || fraction >= 1) return fraction <= 0 ? low : high;
  const double exact =
      curve == Curve::log
          ? low * std::pow(high / low, fraction)
          : std::lerp(low, high, curve == Curve::square ? fraction * fraction : fraction);
  // Through text, so that the value is the one that its digits name.
  const std::string digits = step > 0
                                 ? fmt::format("{:.12g}", std::round(exact / step) * step + 0.0)
                                 : fmt::format("{:.3g}", exact);
  return std::clamp(*parse_number(digits), low, high);
}

double SliderScale::fraction(double value) const {
  if (value <= low || value >= high) return value >= high ? 1 : 0;
  if (curve == Curve::log) return std::log(value / low) / std::log(high / low);
  const double linear = (value - low) / (high - low);
  return curve == Curve::square ? std::sqrt(linear) : linear;
}

bool slider(const std::string& name, const std::string& tip, const SliderScale& scale,
            const std::string& text, double& value) {
  const double before = value;
  const Track track(name, tip + "\nCtrl-click to type a value.");
  const bool typing = ImGui::GetIO().KeyCtrl;
  const bool open = typing && ImGui::IsItemClicked();
  if (ImGui::IsItemActive() && !typing && !ImGui::IsPopupOpen((name + ".typed").c_str())) {
    value = scale.value(track.pointer());
    widget_notes().sliding = true;
  }
  track.draw(0, scale.fraction(value), false, text);
  if (type_number(name, scale, open, value)) value = std::clamp(value, scale.low, scale.high);
  return value != before;
}

bool range_slider(const std::string& name, const std::string& tip, const SliderScale& scale,
                  const std::string& text, double& low, double& high, double gap) {
  static bool holding_high = false;
  const std::pair before(low, high);
  const Track track(name, tip + "\nDrag either end. With Shift, both move.");
  if (ImGui::IsItemActivated())
    holding_high = track.pointer() > (scale.fraction(low) + scale.fraction(high)) / 2;
  if (ImGui::IsItemActive()) {
    widget_notes().sliding = true;
    const double value = scale.value(track.pointer());
    if (ImGui::GetIO().KeyShift) {
      const double move =
          std::clamp(value - (holding_high ? high : low), std::min(scale.low - low, 0.0),
                     std::max(scale.high - high, 0.0));
      low += move;
      high += move;
    } else if (holding_high) {
      high = std::max(value, low + gap);
    } else {
      low = std::max(std::min(value, high - gap), scale.low);
    }
  }
  track.draw(scale.fraction(low), scale.fraction(high), true, text);
  return std::pair(low, high) != before;
}

}  // namespace uvsplat::viewer
