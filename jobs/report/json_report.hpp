#pragma once

#include <string>

#include "jobs/calibrate/calibrate.hpp"
#include "jobs/calibrate/fit.hpp"
#include "jobs/image/image_job.hpp"
#include "jobs/report/stage_log.hpp"

namespace uvsplat {

/// What --report writes. Its keys are a promise: see docs/reference/report.md.
std::string report_json(const ImagingOptions& options, const ImagingReport& report,
                        const StageLog& times);
std::string report_json(const ImagingOptions& options, const CalibrateResult& result,
                        const StageLog& times);
std::string report_json(const ImagingOptions& options, const FitResult& result,
                        const StageLog& times);

/// run_imaging(), after which the leader writes that to `report_file`, unless the name is empty.
ImagingReport run_reported(const ImagingOptions& options, const std::filesystem::path& report_file,
                           const RunContext& context, const StageLog& times,
                           const Delivery& delivery, Team& team = alone(),
                           const SourceOpener& opener = {});

}  // namespace uvsplat
