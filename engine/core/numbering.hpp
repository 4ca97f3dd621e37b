#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "engine/core/index_range.hpp"

namespace uvsplat {

struct ChannelEdges {
  double low_hz = 0;
  double high_hz = 0;

  double width_hz() const { return high_hz - low_hz; }
  double middle_hz() const { return low_hz + width_hz() / 2; }
  bool holds(double hz) const { return low_hz <= hz && hz <= high_hz; }
  ChannelEdges times(double factor) const { return {low_hz * factor, high_hz * factor}; }
  bool operator==(const ChannelEdges&) const = default;
};

inline ChannelEdges hull(ChannelEdges a, ChannelEdges b) {
  return {std::min(a.low_hz, b.low_hz), std::max(a.high_hz, b.high_hz)};
}

/// It is negative where they lie apart.
inline double shared_hz(ChannelEdges a, ChannelEdges b) {
  return std::min(a.high_hz, b.high_hz) - std::max(a.low_hz, b.low_hz);
}

/// The numbers by which --channel-range and --interval know the selected channels and times.
struct Numbering {
  std::map<int, ChannelEdges> channels;
  std::map<double, int> channel_at_hz;           ///< For every frequency that a chunk can have.
  std::vector<std::map<double, int>> step_at_s;  ///< For each input, of all its times.
  std::vector<ChannelEdges> windows;  ///< The middles of each one's first and last channel.
  IndexRange steps;                   ///< The selected ones, of the longest input.
};

}  // namespace uvsplat
