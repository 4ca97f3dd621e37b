#pragma once

#include <string>

#include "cli/console.hpp"
#include "jobs/image/image_job.hpp"

namespace uvsplat::cli {

/// What --dry-run prints.
std::string plan_summary(const ImagingOptions& options, const ImagingReport& report);
std::string closing_summary(const ImagingReport& report, const Console& console);

std::string calibration_lines(const CalibrationReport& report);
/// The times, and the files that were written.
std::string closing_lines(const std::vector<std::filesystem::path>& outputs,
                          const Console& console);

}  // namespace uvsplat::cli
