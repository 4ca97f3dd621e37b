#pragma once

#include <span>

#include "engine/core/numbering.hpp"
#include "engine/core/velocity.hpp"

// The third axis of a cube that is being written.

namespace uvsplat {

class FitsWriter;

struct SpectralPlane {
  double frequency_hz = 0;
  ChannelEdges band;
  bool blank = false;  ///< Then any frequency in its band will do.
};

inline constexpr int max_new_axis_cards = 2;

/// Sets the axis in the primary header. It is linear if that is true to the channel_tolerance, and
/// blank planes then move onto it. Planes at even steps of optical velocity get an axis of that.
/// Returns whether it is tabulated instead.
bool write_spectral_axis(FitsWriter& file, std::span<SpectralPlane> planes, VelocityScale line);

/// Appends the table CHANNELS, and the coordinates of a tabulated axis.
void write_spectral_tables(FitsWriter& file, std::span<const SpectralPlane> planes, bool tabulated);

}  // namespace uvsplat
