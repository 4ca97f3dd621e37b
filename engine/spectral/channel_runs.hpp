#pragma once

#include <span>
#include <vector>

#include "engine/core/numbering.hpp"
#include "engine/samples/vis_block.hpp"

namespace uvsplat {

/// Channels of one window that lie side by side, by rising frequency.
struct ChannelRun {
  int window = 0;
  std::vector<int> places;  ///< In the list that they came from.
  std::vector<double> frequencies_hz;
  double step_hz = 0;  ///< It is positive.

  ChannelEdges band() const {
    return {frequencies_hz.front() - step_hz / 2, frequencies_hz.back() + step_hz / 2};
  }
};

/// A gap in a window, such as that between two selected ranges, starts a new run.
std::vector<ChannelRun> find_runs(std::span<const Channel> channels);

/// The places of each window's channels, which lie together.
std::vector<IndexRange> find_windows(std::span<const Channel> channels);

/// Joins those that touch, and sorts them.
std::vector<ChannelEdges> merged(std::vector<ChannelEdges> bands);

/// Whether a value of a block is fit to compute with.
inline bool is_sound(const VisBlock& block, std::size_t index) {
  const float sum = block.value[index].real() + block.value[index].imag() + block.weight[index];
  return block.flag[index] == 0 && block.weight[index] > 0 && std::isfinite(sum);
}

}  // namespace uvsplat
