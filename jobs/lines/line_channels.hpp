#pragma once

#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

/// The options, with the plan for the inputs' channels and the number of planes that it makes.
/// Whatever can be refused without a sample is refused here.
ImagingOptions with_channels(ImagingOptions options, const RunContext& context);

/// After that: finds the line-free channels, if they are needed and were not given.
void complete_line_free(ImagingOptions& options, const RunContext& context);

/// After both: whether those lie far enough apart for that.
bool line_free_tells_slope(const ImagingOptions& options, const RunContext& context);

}  // namespace uvsplat
