#pragma once

#include "jobs/calibrate/gain_outputs.hpp"

namespace uvsplat {

/// Solves for the gains of the options' data against their own image: one of Stokes I, over all
/// that is selected. The samples are read once, and stay within the memory as those of any run do.
SolvedGains self_calibrate(const ImagingOptions& options, const RunContext& context);

/// How much of the options' memory a set of Matches may take.
double bytes_for_matches(const ImagingOptions& options);

}  // namespace uvsplat
