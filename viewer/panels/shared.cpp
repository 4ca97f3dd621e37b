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
  if (const auto& picture = shown.data->picture) return printable(picture->unit);
  const bool index = kind == live::ImageKind::restored && shown.shows_index();
  return kind == live::ImageKind::psf || index ? ""
         : kind == live::ImageKind::model      ? "Jy/pixel"
                                               : "Jy/beam";
}

std::string flux_text(double janskys) {
  const DisplayUnit unit = brightness_unit_for(std::abs(janskys) * (1 + 1e-9), "Jy");
  return fmt::format("{:.4g} {}", janskys / unit.size, unit.name);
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
