#include <cmath>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/text.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {

Area below_heading(const Area& area) {
  ImGui::SetCursorScreenPos(area.low);
  return {{area.low.x, area.low.y + ImGui::GetFrameHeight() + em(0.15F)}, area.high};
}

void placeholder(const Area& area, const std::string& text) {
  const float wrap = std::min(area.width() - em(2), em(26));
  const ImVec2 size = ImGui::CalcTextSize(text.c_str(), nullptr, false, wrap);
  ImGui::GetWindowDrawList()->AddText(nullptr, 0,
                                      {area.centre().x - size.x / 2, area.centre().y - size.y / 2},
                                      colours::quiet, text.c_str(), nullptr, wrap);
}

void right_aligned_cell(const std::string& text, ImU32 colour) {
  ImGui::TableNextColumn();
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x -
                       ImGui::CalcTextSize(text.c_str()).x);
  ImGui::TextColored(ImColor(colour), "%s", text.c_str());
}

const char* title_of(live::ImageKind kind) {
  return std::array{"PSF", "Dirty", "Model", "Residual", "Restored"}.at(static_cast<int>(kind));
}

std::string unit_of(const live::Snapshot& shown, live::ImageKind kind) {
  std::string own = shown.data->picture ? printable(shown.data->picture->unit) : "Jy/beam";
  if (kind == live::ImageKind::restored && shown.moment != live::MomentKind::none) {
    return shown.moment == live::MomentKind::integral ? own + " km/s"
           : shown.moment == live::MomentKind::peak   ? own
                                                      : "km/s";
  }
  if (shown.data->picture) return own;
  const bool index = kind == live::ImageKind::restored && shown.shows_index();
  return kind == live::ImageKind::psf || index ? ""
         : kind == live::ImageKind::model      ? "Jy/pixel"
                                               : "Jy/beam";
}

std::string value_text(double value, std::string_view unit) {
  const DisplayUnit shown = brightness_unit_for(std::abs(value) * (1 + 1e-9), unit);
  return std::string(trimmed(fmt::format("{:.4g} {}", value / shown.size, shown.name)));
}

std::string flux_text(double janskys) {
  return value_text(janskys, "Jy");
}

bool antenna_choice(const std::string& name, const std::string& tip, const live::OpenData& data,
                    const char* any, int& antenna) {
  std::vector<int> numbers;
  if (any != nullptr) numbers.push_back(any_antenna);
  for (const auto& [number, own] : data.antennas) numbers.push_back(number);
  std::vector<std::string> names(numbers.size());
  std::ranges::transform(numbers, names.begin(), [&](int number) {
    return number == any_antenna && any ? any : data.antenna_name(number);
  });
  int chosen = static_cast<int>(std::ranges::find(numbers, antenna) - numbers.begin());
  if (!choice(name, tip, std::span(names), chosen)) return false;
  antenna = numbers[chosen];
  return true;
}

bool begin_panel_table(const char* name, const Area& area,
                       std::initializer_list<const char*> titles) {
  if (area.width() < em(4) || area.height() < em(2)) return false;
  ImGui::SetCursorScreenPos({area.low.x + em(0.5F), area.low.y + em(0.3F)});
  if (!ImGui::BeginTable(name, static_cast<int>(titles.size()),
                         ImGuiTableFlags_SizingFixedFit | ImGuiTableFlags_ScrollY,
                         {area.width() - em(), area.height() - em(0.6F)}))
    return false;
  for (const char* title : titles) ImGui::TableSetupColumn(title);
  ImGui::TableHeadersRow();
  return true;
}

Palette palette_for(live::Colouring colouring) {
  if (colouring == live::Colouring::phase || colouring == live::Colouring::antenna)
    return Palette::cyclic;
  return colouring == live::Colouring::ripple ? Palette::blame : Palette::points;
}

bool is_hurried(const State& state) {
  return !state.request.halted && (state.request.moving || state.shown->share < 1 ||
                                   !state.shown->same_dirty_images(state.request));
}

std::string times_of(const BaselineSpan& span) {
  return std::isfinite(span.start_s) ? clock_time(span.start_s) + " – " + clock_time(span.end_s)
                                     : "always";
}

std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string clock_time(double mjd_s) {
  const std::string whole = iso_time(mjd_s);
  return whole.size() >= 19 ? whole.substr(11, 8) : "?";
}

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    return "out of memory; choose a smaller size, or select less data";
  } catch (const std::exception& thrown) {
    return thrown.what();
  }
}

}  // namespace uvsplat::viewer
