#pragma once

#include <string>

#include "api/image_job.hpp"
#include "cli/console.hpp"

namespace uvsplat::cli {

/// What --report writes. Its keys are a promise: see docs/report.md.
std::string report_json(const ImagingOptions& options, const ImagingReport& report,
                        const StageLog& times);

}  // namespace uvsplat::cli
