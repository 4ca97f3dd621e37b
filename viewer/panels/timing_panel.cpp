#include <fmt/core.h>

#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

void stage_row(const live::StageTime& time, ImU32 colour) {
  const auto milliseconds = [](double seconds) {
    return seconds > 0 ? fmt::format("{:.1f}", 1e3 * seconds) : "";
  };
  ImGui::TableNextColumn();
  ImGui::TextColored(ImColor(colour), "%s", time.stage.c_str());
  right_aligned_cell(milliseconds(time.seconds), colour);
  right_aligned_cell(milliseconds(time.device_seconds), colour);
}

void time_rows(const std::string& title, const std::vector<live::StageTime>& times) {
  if (times.empty()) return;
  live::StageTime total{title};
  for (const live::StageTime& time : times) {
    total.seconds += time.seconds;
    total.device_seconds += time.device_seconds;
  }
  widget_notes().texts["timing." + title] =
      fmt::format("{} {}", total.seconds, total.device_seconds);
  stage_row(total, colours::text);
  for (live::StageTime time : times) {
    time.stage.insert(0, "   ");
    stage_row(time, colours::quiet);
  }
}

}  // namespace

void timing_panel(State& state, const Area& area) {
  if (area.width() < em(8) || area.height() < em(2)) return;
  const float indent = area.width() > em(21) ? em(plot_margin) : 0;
  ImGui::SetCursorScreenPos({area.low.x + indent, area.low.y + em(0.3F)});
  ImGui::BeginChild("timing", {area.width() - indent - em(0.5F), area.height() - em(0.6F)});
  if (ImGui::BeginTable("times", 3)) {
    ImGui::TableSetupColumn("stage", ImGuiTableColumnFlags_WidthStretch);
    ImGui::TableSetupColumn("clock", ImGuiTableColumnFlags_WidthFixed, em(3.6F));
    ImGui::TableSetupColumn("device", ImGuiTableColumnFlags_WidthFixed, em(3.6F));
    ImGui::TableNextColumn();
    ImGui::TextDisabled("Milliseconds");
    right_aligned_cell("clock", colours::quiet);
    right_aligned_cell("device", colours::quiet);
    stage_row({"Input to picture", state.response_seconds}, colours::text);
    stage_row({"A frame", 0, state.frame_seconds}, colours::text);
    time_rows("Imaging", state.shown->imaging_times);
    time_rows("CLEAN", state.shown->clean_times);
    ImGui::EndTable();
  }

  ImGui::EndChild();
}

}  // namespace uvsplat::viewer
