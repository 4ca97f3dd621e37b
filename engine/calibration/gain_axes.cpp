#include <algorithm>
#include <map>
#include <utility>

#include "engine/calibration/gain_grid.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t max_repeats = 1 << 16;
constexpr double same_time_s = 1e-4;
/// A gap that starts a scan is longer than both of these.
constexpr double gap_integrations = 4;
constexpr double min_gap_s = 60;

std::vector<ChannelEdges> joined(std::vector<ChannelEdges> windows) {
  std::ranges::sort(windows, {}, &ChannelEdges::low_hz);
  std::vector<ChannelEdges> apart;
  for (const ChannelEdges& window : windows) {
    if (apart.empty() || window.low_hz > apart.back().high_hz) apart.push_back(window);
    apart.back().high_hz = std::max(apart.back().high_hz, window.high_hz);
  }
  return apart;
}

}  // namespace

int GainAxes::window_at(double hz) const {
  const auto found = std::ranges::lower_bound(windows, hz, {}, &ChannelEdges::high_hz);
  return static_cast<int>(std::min(found - windows.begin(), std::ssize(windows) - 1));
}

std::vector<GainAxes::WindowRun> GainAxes::runs_of(std::span<const double> channels_hz) const {
  std::vector<WindowRun> runs;
  for (int i = 0; i < std::ssize(channels_hz); ++i) {
    const int window = window_at(channels_hz[i]);
    if (runs.empty() || runs.back().window != window) runs.push_back({window, {i, i}});
    ++runs.back().channels.end;
  }
  return runs;
}

void AxesSurvey::add(const SampleChunk& chunk) {
  antennas_.resize(std::max(antennas_.size(), chunk.input + 1));
  double known_s = NAN;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const int first = chunk.antenna1[row];
    const int second = chunk.antenna2[row];
    antennas_[chunk.input] = std::max({antennas_[chunk.input], first + 1, second + 1});
    const std::span weights(&chunk.weight[row * chunk.channels()], chunk.channels());
    if (std::ranges::all_of(weights, [](float weight) { return weight == 0; })) continue;
    const double time_s = chunk.time_s[row];
    if (std::exchange(known_s, time_s) != time_s) times_s_.insert(time_s);
    if (repeats_s_.size() >= max_repeats) continue;
    double& last_s =
        last_time_s_.try_emplace(std::int64_t{first} << 32 | second, time_s).first->second;
    if (time_s - last_s > same_time_s) repeats_s_.push_back(time_s - last_s);
    last_s = time_s;
  }
}

/// Averaging can give each baseline of one integration a slightly different time.
void AxesSurvey::find_steps(GainAxes& axes, const std::set<double>& scan_starts_s) {
  std::ranges::sort(repeats_s_);
  axes.integration_s = repeats_s_.empty() ? 0 : repeats_s_[repeats_s_.size() / 2];
  const double spread_s = repeats_s_.empty() ? same_time_s : repeats_s_[repeats_s_.size() / 10] / 2;
  const double gap_s = std::max(gap_integrations * axes.integration_s, min_gap_s);
  double end_s = -INFINITY;
  for (auto time = times_s_.begin(); time != times_s_.end();) {
    const double start_s = *time;
    const auto mark = scan_starts_s.upper_bound(end_s);
    const int step = static_cast<int>(axes.times_s.size());
    if (start_s - end_s > gap_s || (mark != scan_starts_s.end() && *mark <= start_s))
      axes.scans.push_back({step, step});
    while (time != times_s_.end() && *time - start_s < spread_s) end_s = *time++;
    axes.times_s.push_back((start_s + end_s) / 2);
    ++axes.scans.back().end;
  }
}

GainAxes AxesSurvey::finish(const Numbering& numbering,
                            const std::vector<std::vector<Station>>& stations,
                            const std::set<double>& scan_starts_s) {
  GainAxes axes;
  find_steps(axes, scan_starts_s);
  axes.windows = joined(numbering.windows);
  for (const auto& [hz, number] : numbering.channel_at_hz) axes.frequencies_hz.push_back(hz);
  std::map<std::string, int> place_of;
  for (std::size_t input = 0; input < antennas_.size(); ++input) {
    std::vector<Station> own = input < stations.size() ? stations[input] : std::vector<Station>();
    own.resize(std::max<std::size_t>(own.size(), antennas_[input]));
    const std::vector<std::string> names = solution_names(own, own.size());
    std::vector<int>& places = axes.antenna_of.emplace_back();
    for (std::size_t i = 0; i < own.size(); ++i) {
      const auto [entry, is_new] = place_of.try_emplace(own[i].name = names[i], place_of.size());
      if (is_new) axes.antennas.push_back(own[i]);
      places.push_back(entry->second);
    }
  }
  return axes;
}

}  // namespace uvsplat
