#include "engine/formats/datasets/numbering.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "engine/spectral/channel_runs.hpp"

namespace uvsplat {

std::vector<double> rest_frequencies_hz(const std::vector<Part>& parts) {
  // Files round them differently, and this is 3 m/s.
  constexpr double same_line = 1e-8;
  std::vector<double> distinct;
  for (const Part& part : parts) {
    for (const ReadBand& band : part.plan.bands) {
      for (const IndexRange window : find_windows(band.channels)) {
        const double hz = part.field.rest_hz_in(band.channels[window.begin].window);
        const auto is_same = [&](double other) { return std::abs(other - hz) < same_line * hz; };
        if (hz > 0 && std::ranges::none_of(distinct, is_same)) distinct.push_back(hz);
      }
    }
  }
  return distinct;
}

Observation observe(const std::vector<Part>& parts) {
  double start_s = std::numeric_limits<double>::infinity();
  double lowest_hz = std::numeric_limits<double>::infinity();
  double highest_hz = 0;
  std::set<std::string> frames;
  for (const Part& part : parts) {
    start_s = std::min(start_s, part.plan.start_time_s());
    for (const ReadBand& band : part.plan.bands) {
      frames.insert(part.input->setups().at(band.setup).spectral_frame);
      for (const Channel& channel : band.channels) {
        lowest_hz = std::min(lowest_hz, channel.frequency_hz() - channel.width_hz / 2);
        highest_hz = std::max(highest_hz, channel.frequency_hz() + channel.width_hz / 2);
      }
    }
  }
  const std::vector<double> rest_hz = rest_frequencies_hz(parts);
  return {.telescope = parts.front().telescope,
          .object = parts.front().field.name,
          .phase_centre = *parts.front().field.direction,
          .spectral_frame = frames.size() == 1 ? *frames.begin() : "",
          .start_time_s = std::isfinite(start_s) ? start_s : 0,
          .centre_frequency_hz = (lowest_hz + highest_hz) / 2,
          .bandwidth_hz = highest_hz - lowest_hz,
          .line = {rest_hz.size() == 1 ? rest_hz.front() : 0}};
}

Numbering number(const std::vector<Part>& parts, const ChannelFilter& filter) {
  Numbering numbering;
  numbering.step_at_s.resize(parts.back().number + 1);
  for (const Part& part : parts) {
    int step = 0;
    for (const double time_s : part.input->step_times_s())
      numbering.step_at_s[part.number][time_s] = step++;
    numbering.steps.end = std::max(numbering.steps.end, step);
    for (const ReadBand& band : part.plan.bands) {
      int window = -1;
      for (const Channel& channel : band.channels) {
        const double hz = channel.frequency_hz();
        if (std::exchange(window, channel.window) != channel.window)
          numbering.windows.push_back({hz, hz});
        ChannelEdges& ends = numbering.windows.back();
        ends = {std::min(ends.low_hz, hz), std::max(ends.high_hz, hz)};
        const int number = numbering.channel_at_hz[hz] = filter.number_of(channel);
        const ChannelEdges own{hz - channel.width_hz / 2, hz + channel.width_hz / 2};
        ChannelEdges& all = numbering.channels.try_emplace(number, own).first->second;
        all = {std::min(all.low_hz, own.low_hz), std::max(all.high_hz, own.high_hz)};
      }
    }
  }
  if (const auto& interval = filter.selection().interval)
    numbering.steps = overlap(numbering.steps, *interval);
  return numbering;
}

}  // namespace uvsplat
