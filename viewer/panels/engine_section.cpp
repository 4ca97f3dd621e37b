#include <fmt/core.h>

#include "compute/registry.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

void gridder_row(State& state) {
  std::vector<std::string> names;
  std::string tip = "How the samples reach the grid";
  int chosen = 0;
  for (const GridderEntry& entry : gridders()) {
    if (entry.name == state.request.options.gridder) chosen = static_cast<int>(names.size());
    names.emplace_back(entry.name);
    tip += fmt::format("\n{}: {}", entry.name, entry.description);
  }
  row("Gridder");
  if (choice("gridder", tip, std::span(names), chosen)) choose_gridder(state, names[chosen]);
}

}  // namespace

void engine_section(State& state) {
  if (!section("Engine")) return;
  gridder_row(state);
  row("");
  if (button("compare", "Compare gridders", "Race them all on these data", false, share_of_row(1)))
    state.dialog = Dialog::compare;
  row("Show");
  const float width = share_of_row(2);
  Display& display = state.display;
  const auto tab = [&](const std::string& title, const char* tip, Detail detail) {
    if (!button("tab." + title, title, tip, display.detail == detail, width)) return;
    display.detail = detail;
    display.sky_only = false;
  };
  tab("Grid", "The uv grid as the rasterizer leaves it, and its kernel texture", Detail::grid);
  ImGui::SameLine();
  tab("Timing", "Where the time goes", Detail::timing);
  note(state.shown->plan);
}

}  // namespace uvsplat::viewer
