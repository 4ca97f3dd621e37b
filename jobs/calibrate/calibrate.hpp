#pragma once

#include "jobs/calibrate/gain_outputs.hpp"
#include "jobs/predict/predict.hpp"

namespace uvsplat {

/// All that `uvsplat calibrate` takes.
struct CalibrateOptions {
  ImagingOptions shared;  ///< The data, the calibration, the memory and the outputs' name.
  PredictOptions model;   ///< Its inputs and selection are not read.
  bool keeps_flux_scale = false;
  std::filesystem::path report;
};

struct CalibrateResult {
  CalibrationReport report;
  std::vector<std::filesystem::path> outputs;
};

/// Solves for gains against a given model, and writes them. It checks the report's file, and leaves
/// that to the caller.
CalibrateResult run_calibrate(const CalibrateOptions& options, const RunContext& context);

}  // namespace uvsplat
