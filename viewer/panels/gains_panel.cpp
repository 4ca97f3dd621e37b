#include <set>

#include <fmt/format.h>

#include "engine/calibration/gain_lookup.hpp"
#include "engine/core/calendar.hpp"
#include "engine/core/units.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

/// At other times the antenna has a gain of 1, which is no solution.
std::set<double> times_with_data(const SampleSet& samples, int antenna) {
  std::set<double> times_s;
  for (const SampleChunk& chunk : samples) {
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      const auto weights =
          std::span(chunk.weight).subspan(row * chunk.channels(), chunk.channels());
      if ((chunk.antenna1[row] == antenna || chunk.antenna2[row] == antenna) &&
          std::ranges::max(weights) > 0)
        times_s.insert(chunk.time_s[row]);
    }
  }
  return times_s;
}

/// For each hand: against the seconds since the first midnight, in some channels across the band.
std::array<std::vector<Point>, 2> gain_points(const live::OpenData& data, int antenna,
                                              bool phases) {
  constexpr std::size_t max_channels = 8;
  constexpr std::size_t max_times = 1000;
  std::vector<Channel> channels;
  std::size_t seen = 0;
  for (const auto& [hz, number] : data.numbering.channel_at_hz) {
    if (seen++ % (1 + (data.numbering.channel_at_hz.size() - 1) / max_channels) == 0)
      channels.push_back({.nominal_hz = hz});
  }
  const GainLookup lookup(data.gains, data.instrument.stations.front());
  const double midnight_s = std::floor(data.scans.front().start_s / day_s) * day_s;
  std::vector<Complex> gains(2 * channels.size());
  std::array<std::vector<Point>, 2> points;
  const std::set<double> times_s = times_with_data(data.samples, antenna);
  seen = 0;
  for (const double time_s : times_s) {
    if (seen++ % (1 + times_s.size() / max_times) != 0) continue;
    lookup.find(antenna, time_s, channels, gains);
    for (std::size_t i = 0; i < gains.size(); ++i) {
      if (gains[i] != Complex())
        points[i % 2].push_back(
            {time_s - midnight_s, phases ? std::arg(gains[i]) / degree_rad : std::abs(gains[i])});
    }
  }
  return points;
}

}  // namespace

void gains_panel(State& state, const Area& area) {
  const live::OpenData& data = *state.shown->data;
  if (!data.gains)
    return placeholder(area, "Solve for gains under Self-calibration, and they are plotted here.");
  if (!data.antennas.contains(state.gains_antenna))
    state.gains_antenna = data.antennas.rbegin()->first;
  const Area body = below_heading(area);
  ImGui::SetCursorScreenPos({area.low.x + em(0.5F), area.low.y});
  ImGui::SetNextItemWidth(em(6));
  antenna_choice("gains.antenna", "Whose gains are plotted. R or X is blue, and L or Y yellow.",
                 data, nullptr, state.gains_antenna);
  ImGui::SameLine();
  ImGui::SetNextItemWidth(em(7.2F));
  choice("gains.quantity", "What is plotted", {"amplitude", "phase"}, state.gains_quantity);
  const bool phases = state.gains_quantity == live::ChartY::phase;
  const auto& hands = state.gain_points.get(data.gains, {state.gains_antenna, phases}, [&] {
    return gain_points(data, state.gains_antenna, phases);
  });
  widget_notes().texts["gains"] = fmt::to_string(hands[0].size());
  if (hands[0].empty() && hands[1].empty())
    return placeholder(body, "This antenna has no solution.");
  std::vector<Point> all = hands[0];
  all.insert(all.end(), hands[1].begin(), hands[1].end());
  const Bounds seen = Bounds::of(all);
  const Point margin{0.03 * seen.width() + 1, 0.1 * seen.height() + (phases ? 1 : 0.01)};
  View fixed;
  const Plot plot("plot.gains", body,
                  {.home = {{seen.low.x - margin.x, seen.low.y - margin.y},
                            {seen.high.x + margin.x, seen.high.y + margin.y}},
                   .has_colour_bar = false},
                  fixed, false);
  if (!plot.usable()) return;
  plot.fill_background();
  for (std::size_t hand = 0; hand < hands.size(); ++hand) {
    for (const Point& point : hands[hand]) {
      const ImVec2 at = plot.to_screen(point);
      ImGui::GetWindowDrawList()->AddRectFilled({at.x - 1, at.y - 1}, {at.x + 1, at.y + 1},
                                                hand == 0 ? colours::accent : colours::warning);
    }
  }
  plot.draw_axes({"UTC (hours)", 3600}, {phases ? "degrees" : "gain"});
}

}  // namespace uvsplat::viewer
