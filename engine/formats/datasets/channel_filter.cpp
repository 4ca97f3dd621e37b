#include "engine/formats/datasets/channel_filter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/core/same_channel.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/spectral/spectral_plan.hpp"

namespace uvsplat {
namespace {

struct Tuning {
  double hz = 0;
  double tolerance_hz = 0;

  auto operator<=>(const Tuning&) const = default;
};

/// A width may be missing or wrong, so the step to a neighbour in the window bounds it.
double tolerance_hz(const std::vector<Channel>& channels, std::size_t i) {
  const Channel& own = channels[i];
  double width_hz = own.width_hz > 0 ? own.width_hz : std::numeric_limits<double>::infinity();
  for (const std::size_t next : {i - 1, i + 1}) {
    if (next < channels.size() && channels[next].window == own.window)
      width_hz = std::min(width_hz, std::abs(channels[next].nominal_hz - own.nominal_hz));
  }
  return std::isfinite(width_hz) ? channel_tolerance * width_hz : 0;
}

/// The lowest frequency of each group. A group spans no more than any member's tolerance, so small
/// steps cannot add up to a wide channel.
std::vector<double> distinct_frequencies(std::vector<Tuning> tunings) {
  std::ranges::sort(tunings);
  std::vector<double> lowest_hz;
  double max_span_hz = 0;
  for (const Tuning& tuning : tunings) {
    max_span_hz = std::min(max_span_hz, tuning.tolerance_hz);
    if (!lowest_hz.empty() && tuning.hz - lowest_hz.back() <= max_span_hz) continue;
    lowest_hz.push_back(tuning.hz);
    max_span_hz = tuning.tolerance_hz;
  }
  return lowest_hz;
}

bool in_windows(const Selection& selection, const Channel& channel) {
  return selection.windows.empty() || std::ranges::count(selection.windows, channel.window) > 0;
}

std::vector<Tuning> selected_tunings(const std::vector<Input>& inputs, const Selection& selection) {
  constexpr double x_ray_hz = 1e18;
  std::vector<Tuning> tunings;
  for (const Input& input : inputs) {
    for (const auto& [id, setup] : input.setups()) {
      for (std::size_t i = 0; i < setup.channels.size(); ++i) {
        const Channel& channel = setup.channels[i];
        if (!in_windows(selection, channel)) continue;
        const bool is_possible = channel.frequency_hz() > 0 && channel.frequency_hz() < x_ray_hz;
        if (!is_possible) {
          reject_input(input.path(), fmt::format("window {} has a channel at {} Hz; repair its "
                                                 "frequencies, or leave it out with --spws",
                                                 channel.window, channel.frequency_hz()));
        }
        tunings.push_back({channel.nominal_hz, tolerance_hz(setup.channels, i)});
      }
    }
  }
  return tunings;
}

std::string name_of(const std::vector<Input>& inputs) {
  return inputs.front().path().string() + (inputs.size() > 1 ? " and the other inputs" : "");
}

}  // namespace

ChannelFilter::ChannelFilter(const std::vector<Input>& inputs, const Selection& selection)
    : selection_(selection) {
  check_windows(inputs);
  numbered_hz_ = distinct_frequencies(selected_tunings(inputs, selection));
  if (!selection.channels) return;

  const IndexRange range = *selection.channels;
  if (std::cmp_greater(range.end, numbered_hz_.size())) {
    reject_input(name_of(inputs),
                 fmt::format("--channel-range {0} {1} passes the {2} channels of the selected "
                             "windows; stay within 0 {2}",
                             range.begin, range.end, numbered_hz_.size()));
  }
}

void ChannelFilter::check_windows(const std::vector<Input>& inputs) const {
  if (selection_.windows.empty()) return;
  std::set<int> present;
  for (const Input& input : inputs) {
    for (const auto& [id, setup] : input.setups()) {
      for (const Channel& channel : setup.channels) present.insert(channel.window);
    }
  }
  for (const int window : selection_.windows) {
    if (present.contains(window)) continue;
    reject_input(name_of(inputs), fmt::format("no row is in window {}; choose --spws from {}",
                                              window, fmt::join(present, ", ")));
  }
}

bool ChannelFilter::keeps(const Channel& channel) const {
  if (!in_windows(selection_, channel)) return false;
  if (selection_.spectral && !selection_.spectral->read.holds(channel.frequency_hz())) return false;
  if (!selection_.channels) return true;
  const auto holds_it = [number = number_of(channel)](IndexRange range) {
    return number >= range.begin && number < range.end;
  };
  return holds_it(*selection_.channels) && std::ranges::none_of(selection_.channel_gaps, holds_it);
}

int ChannelFilter::number_of(const Channel& channel) const {
  const auto above = std::ranges::upper_bound(numbered_hz_, channel.nominal_hz);
  return static_cast<int>(above - numbered_hz_.begin()) - 1;
}

}  // namespace uvsplat
