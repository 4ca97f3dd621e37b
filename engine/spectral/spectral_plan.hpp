#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/numbering.hpp"
#include "engine/core/velocity.hpp"
#include "engine/spectral/line_options.hpp"

namespace uvsplat {

/// Where the spectrum holds only continuum.
struct LineFree {
  std::vector<ChannelEdges> bands;
  bool in_frame_of_data = false;  ///< Otherwise they are in the plan's frame.

  /// `factor` takes the data's frequencies to the plan's frame.
  bool holds(double data_hz, double factor) const {
    const double hz = in_frame_of_data ? data_hz : data_hz * factor;
    return std::ranges::any_of(bands, [hz](ChannelEdges band) { return band.holds(hz); });
  }
};

/// What becomes of the data's channels as they are read.
struct SpectralPlan {
  std::string frame;  ///< Empty to convert nothing.
  VelocityScale line;
  /// The new channels, by their numbers, which may run either way. Without any, the data's
  /// channels stay, at `shift` times their frequencies.
  std::vector<ChannelEdges> grid;
  double shift = 1;
  Regridding regridding = Regridding::linear;
  ChannelEdges read{0, INFINITY};  ///< The data's channels beyond this are not needed.

  LineFree line_free;
  std::optional<int> continuum_order;
  bool only_line_free = false;  ///< Flag all other channels.
};

}  // namespace uvsplat
