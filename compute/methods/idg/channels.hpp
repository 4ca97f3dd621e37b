#pragma once

#include <vector>

#include "compute/methods/idg/idg_plan.hpp"

namespace uvsplat::idg {

/// For each channel, whether it can share a run with the one before: their spacing goes on evenly,
/// to `tolerance` of the frequency, and they have the same screens and beam.
std::vector<std::uint8_t> joinable_channels(const SampleChunk& chunk, const JonesScreens* screens,
                                            const PatternMap& patterns, double tolerance);

}  // namespace uvsplat::idg
