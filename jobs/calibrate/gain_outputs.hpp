#pragma once

#include <memory>

#include "engine/formats/gains/h5parm.hpp"
#include "jobs/calibrate/rounds.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

/// NAME-gains.h5 and NAME-gains.png.
std::vector<std::filesystem::path> gain_files(const ImagingOptions& options);

/// The axes of a source's samples, which `survey` has seen.
GainAxes finish_axes(AxesSurvey& survey, VisibilitySource& source, const DataOptions& options);

/// What a run has solved for, times the gains that it read the data with.
struct SolvedGains {
  SolvedGains(Calibration solved, const Observation& seen, const DataOptions& options);

  Calibration calibration;
  Observation observation;
  std::shared_ptr<const GainSolutions> solutions;
};

/// Writes the gain_files().
void write_gains(const SolvedGains& gains, const ImagingOptions& options,
                 const RunContext& context);

/// Throws unless --save-calibrated, if it is given, can be written beside those other outputs.
void check_calibrated_copy(const ImagingOptions& options,
                           const std::vector<std::filesystem::path>& outputs);
/// With the gains of the options' selection.
void save_calibrated_copy(const ImagingOptions& options, const RunContext& context);

}  // namespace uvsplat
