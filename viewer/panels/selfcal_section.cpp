#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {

void selfcal_section(State& state) {
  if (!section("Self-calibration")) return;
  const float width = share_of_row(3);
  ImGui::BeginDisabled(state.news.on_errand);
  if (button("solve.phase", "Phase",
             "Solve for each antenna's phase against the model, or without one against a point",
             false, width))
    solve(state, false);
  ImGui::SameLine();
  if (button("solve.amplitude", "Amplitude",
             "Solve for amplitudes and phases. The model should have all the flux.", false, width))
    solve(state, true);
  ImGui::SameLine();
  if (button("solve.auto", "Auto",
             "Do what --selfcal auto does, with its own models, and then clean afresh", false,
             width))
    solve(state, {});
  ImGui::EndDisabled();
  using Kind = SolutionInterval::Kind;
  constexpr std::array<SolutionInterval, 7> intervals{{{Kind::integration},
                                                       {Kind::time, 30},
                                                       {Kind::time, 120},
                                                       {Kind::time, 600},
                                                       {Kind::time, 1800},
                                                       {Kind::scan},
                                                       {Kind::all}}};
  const std::vector<std::string> names{"each integration", "30 seconds", "2 minutes",
                                       "10 minutes",       "30 minutes", "each scan",
                                       "all the time"};
  int chosen =
      static_cast<int>(std::ranges::find(intervals, state.solve.interval) - intervals.begin());
  row("Interval");
  if (choice("solve.interval", "How long one solution holds", std::span(names), chosen))
    state.solve.interval = intervals.at(chosen);
  row("Combine");
  checkbox("solve.windows", "IFs", "One solution for all spectral windows",
           state.solve.combined.windows);
  ImGui::SameLine();
  checkbox("solve.hands", "Hands", "One solution for both polarisations",
           state.solve.combined.hands);
  if (!state.solution_summary.empty())
    note(widget_notes().texts["solution"] = state.solution_summary);
  if (!state.samples()->gains) return;
  row("Gains");
  if (button("solve.clear", "Clear", "Go back to the data as they are stored", false,
             share_of_row(1)))
    drop_gains(state);
}

}  // namespace uvsplat::viewer
