#pragma once

#include <map>
#include <vector>

#include "engine/core/index_range.hpp"

namespace uvsplat {

struct ChannelEdges {
  double low_hz = 0;
  double high_hz = 0;
};

/// The numbers by which --channel-range and --interval know the selected channels and times.
struct Numbering {
  std::map<int, ChannelEdges> channels;
  std::map<double, int> channel_at_hz;           ///< For every frequency that a chunk can have.
  std::vector<std::map<double, int>> step_at_s;  ///< For each input, of all its times.
  std::vector<ChannelEdges> windows;  ///< The middles of each one's first and last channel.
  IndexRange steps;                   ///< The selected ones, of the longest input.
};

}  // namespace uvsplat
