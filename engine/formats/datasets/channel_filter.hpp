#pragma once

#include <vector>

#include "engine/formats/datasets/input.hpp"

namespace uvsplat {

/// The selected windows and channels. As in WSClean, a channel's number is its place among the
/// distinct frequencies of the selected windows of all inputs, lowest first. Frequencies are
/// distinct unless they lie within the channel_tolerance of each other.
class ChannelFilter {
 public:
  /// Throws InputError when the inputs do not have a selected window or channel.
  ChannelFilter(const std::vector<Input>& inputs, const Selection& selection);

  bool keeps(const Channel& channel) const;
  /// Of a channel that it keeps.
  int number_of(const Channel& channel) const;
  /// What is to be formed from the channels' correlations.
  const Selection& selection() const { return selection_; }

 private:
  void check_windows(const std::vector<Input>& inputs) const;

  Selection selection_;
  std::vector<double> numbered_hz_;  ///< The lowest frequency that has each number.
};

}  // namespace uvsplat
