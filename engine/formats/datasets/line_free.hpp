#pragma once

#include <span>
#include <vector>

#include "engine/formats/datasets/open_source.hpp"
#include "engine/spectral/spectral_plan.hpp"

// Which of the data's channels a continuum is fitted to.

namespace uvsplat {

/// The selected channels of one window, in one field of one input.
struct ObservedWindow {
  const Part* part = nullptr;
  std::span<const Channel> channels;
  DopplerTrack doppler;  ///< To the plan's frame.

  /// In the data's frame.
  ChannelEdges band() const;
};

/// Those that give samples to the plan's channels. They point into the parts.
std::vector<ObservedWindow> imaged_windows(const std::vector<Part>& parts,
                                           const SpectralPlan& plan);

/// The ranges have one unit. Throws InputError for channels that are not selected.
LineFree given_line_free(std::span<const SpectralRange> ranges, VelocityScale line,
                         const Numbering& numbering);

/// Reads a source that was opened without a plan. A channel is free unless some input shows a line
/// there. Throws InputError where a window seems to have no free channels.
LineFree find_line_free(BlockSource& source, const SpectralPlan& plan, const RunContext& context);

/// Throws InputError unless each window has the channels for the plan's polynomial, or without one,
/// unless any channel is free. Warns of a polynomial that reaches far beyond its channels.
void check_line_free(const std::vector<Part>& parts, const SpectralPlan& plan, bool was_given,
                     const RunContext& context);

/// Whether the free channels lie so far apart that they tell the continuum's slope.
bool spans_the_band(const std::vector<Part>& parts, const SpectralPlan& plan);

}  // namespace uvsplat
