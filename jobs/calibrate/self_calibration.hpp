#pragma once

#include "jobs/calibrate/gain_outputs.hpp"

namespace uvsplat {

/// Solves for the gains of the options' data against their own image: one of Stokes I, over all
/// that is selected. The samples are read once, and stay within the memory as those of any run do.
SolvedGains self_calibrate(const ImagingOptions& options, const RunContext& context);

/// The same against the Taylor terms of a model on the options' pixels or, without any, against a
/// point at the phase centre.
SolvedGains calibrate_against(const std::vector<HostImage>& model, const ImagingOptions& options,
                              const RunContext& context);

/// How much of the options' memory a set of Matches may take.
double bytes_for_matches(const ImagingOptions& options);

}  // namespace uvsplat
