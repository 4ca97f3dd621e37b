#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/core/numbering.hpp"
#include "engine/core/velocity.hpp"
#include "engine/spectral/line_options.hpp"

// The channels of a cube, from what the data cover in its frame.

namespace uvsplat {

inline constexpr int max_grid_channels = 100000;

/// Channels of one width, side by side.
struct Coverage {
  ChannelEdges band;
  double step_hz = 0;
};

/// The data's own channels. Where runs overlap or touch, the one with the widest channels goes on
/// through the others. With `count`, a single stretch is cut into that many equal ones instead.
std::vector<ChannelEdges> native_grid(std::span<const Coverage> runs, int count = 0);

/// An axis of frequency, or with a rest frequency one of velocity.
struct SpectralAxis {
  VelocityScale line;
  std::string frame;

  bool is_velocity() const { return line.rest_hz > 0; }
  double value_at(double hz) const { return is_velocity() ? line.velocity_m_s(hz) : hz; }
  double frequency_hz(double value) const {
    return is_velocity() ? line.frequency_hz(value) : value;
  }
  std::string format(double value) const;
  /// Such as "-40 km/s to 10 km/s, 80 km/s to 120 km/s", with the first few of many.
  std::string describe(std::vector<ChannelEdges> bands) const;
};

/// The channels that are asked for, from the start of their range to its end. Without a width they
/// are `count` in all, or for 0 as wide as the data's, and `request` then gets that width. Throws
/// InputError, with what would work, if they miss the data or are too many.
std::vector<ChannelEdges> requested_grid(const SpectralAxis& axis, AxisRequest& request, int count,
                                         std::span<const Coverage> runs);

std::vector<ChannelEdges> covered_bands(std::span<const Coverage> runs);

}  // namespace uvsplat
