#pragma once

#include "engine/calibration/model_fit.hpp"
#include "jobs/image/loaded_data.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

/// All that `uvsplat fit` takes.
struct FitOptions {
  ImagingOptions shared;  ///< The data, the threads and the outputs' name.
  std::filesystem::path start;
  std::filesystem::path output;  ///< By default NAME-fit.mod.
  std::filesystem::path report;
  int max_iterations = 200;
};

struct FitResult {
  ModelFit fit;
  SampleCounts counts;
  std::vector<std::filesystem::path> outputs;
};

/// The fit of run_fit(), to samples with the data's own weights.
ModelFit fit_components(std::vector<DifmapComponent> model, LoadedData data, int max_iterations,
                        const RunContext& context);

/// Fits a Difmap model to Stokes I, and writes the result as one. If no number of the model is
/// marked to vary, all do but the spectral indices. It checks the report's file, and leaves that to
/// the caller.
FitResult run_fit(const FitOptions& options, const RunContext& context);

}  // namespace uvsplat
