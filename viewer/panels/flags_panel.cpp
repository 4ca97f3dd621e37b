#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

template <class Flag, class Describe>
void flag_rows(std::vector<Flag>& flags, int& number, Describe&& describe) {
  for (auto flag = flags.begin(); flag != flags.end();) {
    const auto [what, when] = describe(*flag);
    const std::string name = fmt::format("flags.{}", number++);
    widget_notes().texts[name] = what;
    ImGui::TableNextColumn();
    const bool removed = button(name, "×", "Bring these samples back");
    ImGui::TableNextColumn();
    ImGui::TextUnformatted(what.c_str());
    ImGui::TableNextColumn();
    ImGui::TextDisabled("%s", when.c_str());
    flag = removed ? flags.erase(flag) : flag + 1;
  }
}

/// The scan at `place` with its close neighbours, which look like one scan in a plot of the day.
std::span<const BaselineSpan> scans_around(std::span<const BaselineSpan> scans, std::size_t place) {
  const auto gap_before_s = [&](std::size_t i) { return scans[i].start_s - scans[i - 1].end_s; };
  double close_s = 0;
  for (std::size_t i = 1; i < scans.size(); ++i) close_s = std::max(close_s, gap_before_s(i) / 10);
  std::size_t first = place;
  std::size_t end = place + 1;
  while (first > 0 && gap_before_s(first) < close_s) --first;
  while (end < scans.size() && gap_before_s(end) < close_s) ++end;
  return scans.subspan(first, end - first);
}

}  // namespace

void flag_menu(State& state, bool open) {
  if (open) ImGui::OpenPopup("flag menu");
  if (!begin_list("flag menu")) return;
  const live::OpenData& data = *state.shown->data;
  const live::Dot& dot = state.picked;
  const auto scan = std::ranges::min_element(data.scans, {}, [&](const BaselineSpan& one) {
    return std::max(one.start_s - dot.time_s, dot.time_s - one.end_s);
  });
  const auto near = scans_around(data.scans, scan - data.scans.begin());
  ImGui::TextDisabled("Flag, in the scan %s UTC", times_of(*scan).c_str());
  const std::array<BaselineSpan, 4> choices{
      {{dot.antenna1, dot.antenna2}, {dot.antenna1}, {dot.antenna2}, {}}};
  for (const BaselineSpan& span : choices) {
    const std::string name = data.baseline_name(span.antenna1, span.antenna2);
    const auto offer = [&](const char* id, const std::string& label, double start_s, double end_s) {
      if (!button("flag." + name + id, label.c_str(), "")) return;
      state.request.options.data.drawn_exclusions.baselines.push_back(
          {span.antenna1, span.antenna2, start_s, end_s});
      state.display.detail = Detail::flags;
      ImGui::CloseCurrentPopup();
    };
    ImGui::AlignTextToFramePadding();
    ImGui::TextUnformatted(name.c_str());
    ImGui::SameLine(em(9));
    offer(".scan", "This scan", scan->start_s, scan->end_s);
    if (near.size() > 1) {
      ImGui::SameLine();
      offer(".near", fmt::format("These {} scans", near.size()), near.front().start_s,
            near.back().end_s);
    }
    if (span.antenna1 == any_antenna) continue;
    ImGui::SameLine();
    offer(".always", "Always", span.start_s, span.end_s);
  }
  ImGui::EndPopup();
}

void flags_panel(State& state, const Area& area) {
  DataOptions& cuts = state.request.options.data;
  Exclusions& flags = cuts.drawn_exclusions;
  if (flags.size() == 0 && cuts.excluded_antennas.empty()) {
    return placeholder(area,
                       "With the Lasso, draw around bad points, or click one to flag its antenna, "
                       "baseline or scan. The files do not change.");
  }
  if (!begin_panel_table("flags", area, {"", "Flagged", "UTC"})) return;
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {em(0.3F), 0});
  const live::OpenData& data = *state.shown->data;
  using Row = std::pair<std::string, std::string>;
  int number = 0;
  flag_rows(cuts.excluded_antennas, number,
            [&](int antenna) { return Row(data.antenna_name(antenna), "always"); });
  flag_rows(flags.baselines, number, [&](const BaselineSpan& span) {
    return Row(data.baseline_name(span.antenna1, span.antenna2), times_of(span));
  });
  flag_rows(flags.selections, number, [](const SpanList& spans) {
    return Row("Lasso of " + counted(spans->size(), "run"), "");
  });
  flag_rows(flags.uv, number, [](const Polygon&) { return Row("Part of the uv plane", "always"); });
  flag_rows(flags.amplitude, number,
            [](const Polygon&) { return Row("Range of amplitudes", "always"); });
  ImGui::PopStyleVar();
  ImGui::EndTable();
}

}  // namespace uvsplat::viewer
