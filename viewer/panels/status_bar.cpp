#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/plot/captions.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

std::string describe_data(const live::Snapshot& shown) {
  const live::OpenData* data = shown.data.get();
  if (data == nullptr) return {};
  if (data->picture) return data->name;
  const std::string samples = shown.share < 1 ? "" : with_commas(shown.counts.kept) + " samples";
  return join_captions(
      {data->name,
       shown.options.is_mosaic() ? "mosaic" : printable(trimmed(data->observation.object)),
       observation_caption(data->observation), samples});
}

}  // namespace

void status_bar(State& state, const Area& area) {
  const float pad = em(0.65F);
  const float top = area.low.y + em(0.3F);
  const live::News& news = state.news;
  const std::vector<std::string>& warnings = state.shown->warnings;
  const bool working = news.busy && !news.task.empty();
  const std::string right = working ? fmt::format("{} {:.0f} %", news.task, 100 * news.fraction)
                            : warnings.empty() ? ""
                                               : counted(warnings.size(), "warning");
  const float right_start = area.high.x - pad - ImGui::CalcTextSize(right.c_str()).x;
  if (!right.empty()) {
    ImGui::SetCursorScreenPos({right_start, top});
    ImGui::TextColored(ImColor(working ? colours::accent : colours::warning), "%s", right.c_str());
    if (!working && ImGui::IsItemHovered())
      widget_notes().tooltip = fmt::format("{}", fmt::join(warnings, "\n\n"));
  }

  const bool plain = state.readout.empty() && state.message.empty();
  const std::string left = !state.readout.empty() ? state.readout
                           : plain                ? describe_data(*state.shown)
                                                  : state.message;
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.PushClipRect(area.low, {right_start - pad, area.high.y}, true);
  list.AddText({area.low.x + pad, top}, plain ? colours::quiet : colours::text, left.c_str());
  list.PopClipRect();
}

}  // namespace uvsplat::viewer
