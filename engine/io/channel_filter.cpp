#include "engine/io/channel_filter.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/io/input_file.hpp"

namespace uvsplat {
namespace {

template <class Visitor>
void for_each_channel(const std::vector<Input>& inputs, Visitor&& visit) {
  for (const Input& input : inputs) {
    for (const auto& [id, setup] : input.setups()) {
      for (const Channel& channel : setup.channels) visit(input, channel);
    }
  }
}

std::string name_of(const std::vector<Input>& inputs) {
  return inputs.front().path().string() + (inputs.size() > 1 ? " and the other inputs" : "");
}

}  // namespace

ChannelFilter::ChannelFilter(const std::vector<Input>& inputs, const Selection& selection)
    : selection_(selection) {
  check_windows(inputs);
  for_each_channel(inputs, [&](const Input& input, const Channel& channel) {
    if (!selection_.windows.empty() && std::ranges::count(selection_.windows, channel.window) == 0)
      return;
    if (!std::isfinite(channel.frequency_hz()) || channel.frequency_hz() <= 0) {
      reject_input(input.path(), fmt::format("window {} has a channel at {} Hz; repair its "
                                             "frequencies, or leave it out with --spws",
                                             channel.window, channel.frequency_hz()));
    }
    numbered_hz_.push_back(channel.nominal_hz);
  });

  std::ranges::sort(numbered_hz_);
  numbered_hz_.erase(std::ranges::unique(numbered_hz_).begin(), numbered_hz_.end());
  if (!selection.channels) return;

  const IndexRange range = *selection.channels;
  if (std::cmp_greater(range.end, numbered_hz_.size())) {
    reject_input(name_of(inputs),
                 fmt::format("--channel-range {0} {1} passes the {2} channels of the selected "
                             "windows; stay within 0 {2}",
                             range.begin, range.end, numbered_hz_.size()));
  }
  lowest_hz_ = numbered_hz_[range.begin];
  highest_hz_ = numbered_hz_[range.end - 1];
}

void ChannelFilter::check_windows(const std::vector<Input>& inputs) const {
  if (selection_.windows.empty()) return;
  std::set<int> present;
  for_each_channel(inputs,
                   [&](const Input&, const Channel& channel) { present.insert(channel.window); });
  for (const int window : selection_.windows) {
    if (present.contains(window)) continue;
    reject_input(name_of(inputs), fmt::format("no row is in window {}; choose --spws from {}",
                                              window, fmt::join(present, ", ")));
  }
}

bool ChannelFilter::keeps(const Channel& channel) const {
  return (selection_.windows.empty() ||
          std::ranges::count(selection_.windows, channel.window) > 0) &&
         channel.nominal_hz >= lowest_hz_ && channel.nominal_hz <= highest_hz_;
}

int ChannelFilter::number_of(const Channel& channel) const {
  return static_cast<int>(std::ranges::lower_bound(numbered_hz_, channel.nominal_hz) -
                          numbered_hz_.begin());
}

}  // namespace uvsplat
