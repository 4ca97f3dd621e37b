#include "engine/spectral/channel_runs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace uvsplat {

std::vector<IndexRange> find_windows(std::span<const Channel> channels) {
  std::vector<IndexRange> windows;
  for (int i = 0; i < std::ssize(channels); ++i) {
    if (i == 0 || channels[i].window != channels[i - 1].window) windows.push_back({i, i});
    ++windows.back().end;
  }
  return windows;
}

std::vector<ChannelRun> find_runs(std::span<const Channel> channels) {
  constexpr double max_step_in_widths = 1.5;
  const auto hz_at = [&](int place) { return channels[place].frequency_hz(); };
  std::vector<ChannelRun> runs;
  for (const IndexRange window : find_windows(channels)) {
    std::vector<int> places(window.size());
    std::iota(places.begin(), places.end(), window.begin);
    std::ranges::sort(places, {}, hz_at);
    double min_step_hz = INFINITY;
    for (std::size_t i = 1; i < places.size(); ++i)
      min_step_hz = std::min(min_step_hz, hz_at(places[i]) - hz_at(places[i - 1]));
    for (const int place : places) {
      const Channel& channel = channels[place];
      // A file may give no widths.
      const double width_hz = channel.width_hz > 0         ? channel.width_hz
                              : std::isnormal(min_step_hz) ? min_step_hz
                                                           : 1;
      const double step_hz =
          place == places.front() ? INFINITY : hz_at(place) - runs.back().frequencies_hz.back();
      if (step_hz > max_step_in_widths * width_hz || step_hz == 0)
        runs.push_back({.window = channel.window, .step_hz = width_hz});
      ChannelRun& run = runs.back();
      if (!run.places.empty())
        run.step_hz =
            (hz_at(place) - run.frequencies_hz[0]) / static_cast<double>(run.places.size());
      run.places.push_back(place);
      run.frequencies_hz.push_back(hz_at(place));
    }
  }
  return runs;
}

std::vector<ChannelEdges> merged(std::vector<ChannelEdges> bands) {
  constexpr double rounding = 1e-12;
  std::ranges::sort(bands, {}, &ChannelEdges::low_hz);
  std::vector<ChannelEdges> joined;
  for (const ChannelEdges band : bands) {
    if (joined.empty() || band.low_hz > joined.back().high_hz * (1 + rounding))
      joined.push_back(band);
    joined.back() = hull(joined.back(), band);
  }
  return joined;
}

}  // namespace uvsplat
