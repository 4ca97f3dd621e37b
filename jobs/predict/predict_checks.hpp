#pragma once

#include "jobs/options/imaging_options.hpp"
#include "jobs/predict/predict.hpp"

namespace uvsplat {

/// Imaging has the same limits on what they share, and the same care for the files that it reads.
ImagingOptions as_imaging(const PredictOptions& options);

/// Throws UsageError.
void validate(const PredictOptions& options);

}  // namespace uvsplat
