#include <fmt/core.h>

#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

void source_row(State& state, std::size_t rank, const RippleSource& source) {
  const live::OpenData& data = *state.shown->data;
  const BaselineSpan& span = source.span;
  const std::string name = fmt::format("ripple.{}", rank);
  const std::string baseline = data.baseline_name(span.antenna1, span.antenna2);
  const std::string times = times_of(span);
  widget_notes().texts[name] =
      fmt::format("{} {} {:.3f}", span.antenna1, span.antenna2, source.share);
  ImGui::TableNextColumn();
  if (button(name, "×", "Flag " + baseline + ", from " + times)) {
    state.request.options.data.drawn_exclusions.baselines.push_back(span);
  }
  ImGui::TableNextColumn();
  ImGui::TextColored(ImColor(colours::warning), "%.1f %%", 100 * source.share);
  ImGui::TableNextColumn();
  ImGui::TextUnformatted(baseline.c_str());
  ImGui::TableNextColumn();
  ImGui::TextDisabled("%s", times.c_str());
}

}  // namespace

void ripple_panel(State& state, const Area& area) {
  const auto& sources = state.shown->ripple;
  if (!state.request.ripple || !sources || sources->empty()) {
    placeholder(area, !state.request.ripple
                          ? "With the Ripple tool, drag a box over a pattern in the "
                            "residual. The baselines and times that make it are "
                            "listed here, and light up in the uv plane."
                      : sources ? "No baseline or antenna stands out in this box."
                                : "Tracing…");
    return;
  }
  if (!begin_panel_table("sources", area, {"", "Share", "Antennas", "UTC"})) return;
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {em(0.3F), 0});
  for (std::size_t rank = 0; rank < sources->size(); ++rank)
    source_row(state, rank, (*sources)[rank]);
  ImGui::PopStyleVar();
  ImGui::EndTable();
}

}  // namespace uvsplat::viewer
