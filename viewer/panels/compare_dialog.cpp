#include <algorithm>

#include <fmt/core.h>

#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

using compare::Timing;

void result_row(State& state, const Timing& timing, double longest_seconds) {
  const bool in_use = state.request.options.gridder == timing.gridder;
  ImGui::TableNextRow();
  ImGui::TableNextColumn();
  if (button("compare." + timing.gridder, timing.gridder, "Image with this gridder", in_use,
             em(5.5F)))
    choose_gridder(state, timing.gridder);
  ImGui::TableNextColumn();
  const double total = timing.seconds(compare::total).median;
  ImGui::PushStyleColor(ImGuiCol_PlotHistogram, colours::chosen);
  ImGui::ProgressBar(static_cast<float>(total / longest_seconds), {-1, 0},
                     fmt::format("{:.1f}", 1e3 * total).c_str());
  ImGui::PopStyleColor();
  for (const compare::Stage stage :
       {compare::prepare, compare::upload, compare::grid, compare::degrid, compare::fft}) {
    right_aligned_cell(fmt::format("{:.1f}", 1e3 * timing.seconds(stage).median));
  }
  right_aligned_cell(fmt::format("{:.1f}", timing.samples_per_second() / 1e6));
  right_aligned_cell(fmt::format("{:.1e}", timing.error));
  right_aligned_cell(timing.identical ? "yes" : "no");
}

void results(State& state, const compare::Comparison& comparison) {
  double longest_seconds = 0;
  for (const Timing& timing : comparison.timings)
    longest_seconds = std::max(longest_seconds, timing.seconds(compare::total).median);
  constexpr std::array figures{"prepare", "upload", "grid",  "degrid",
                               "FFT",     "Mvis/s", "error", "same"};
  if (ImGui::BeginTable("race", 2 + figures.size())) {
    ImGui::TableSetupColumn("gridder", ImGuiTableColumnFlags_WidthFixed, em(5.5F));
    ImGui::TableSetupColumn("total", ImGuiTableColumnFlags_WidthStretch);
    for (const char* figure : figures)
      ImGui::TableSetupColumn(figure, ImGuiTableColumnFlags_WidthFixed, em(3.7F));
    for (const char* heading : {"Milliseconds", "total"}) {
      ImGui::TableNextColumn();
      ImGui::TextDisabled("%s", heading);
    }
    for (const char* figure : figures) right_aligned_cell(figure, colours::quiet);
    for (const Timing& timing : comparison.timings) {
      if (timing.ran()) result_row(state, timing, longest_seconds);
    }
    ImGui::EndTable();
  }
  for (const Timing& timing : comparison.timings) {
    if (!timing.ran()) note(fmt::format("{} did not run: {}", timing.gridder, timing.obstacle));
  }
  const compare::Verdict verdict = judge(comparison);
  widget_notes().texts["compare.recommended"] = verdict.gridder;
  for (const std::string& sentence : verdict.sentences) note(sentence, colours::text);
}

}  // namespace

void compare_dialog(State& state) {
  note(
      "Every gridder images all the samples of this field, with the present size, scale, weighting "
      "and epsilon. Pause CLEAN first, or it will slow them. 'uvsplat compare' has sweeps and "
      "plots too.");
  const live::BackgroundRace::Status status = state.race.status();
  if (status.running) {
    if (button("compare.cancel", "Cancel", "", false, em(5.5F))) state.race.cancel();
    ImGui::SameLine();
    ImGui::ProgressBar(static_cast<float>(status.fraction));
    return;
  }
  ImGui::BeginDisabled(!state.samples());
  if (button("compare.run", "Run", "One run to warm up, and three that are timed", false,
             em(5.5F))) {
    state.race.start(state.options, state.request);
  }
  ImGui::EndDisabled();
  if (status.error) note(message_of(status.error), colours::error);
  if (status.result) results(state, *status.result);
}

}  // namespace uvsplat::viewer
