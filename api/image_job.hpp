#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "api/imaging_options.hpp"
#include "engine/imaging/clean_history.hpp"
#include "engine/kernels/plan.hpp"
#include "engine/ops/backend.hpp"
#include "engine/visibilities/verify.hpp"

namespace uvsplat {

struct CleanOutcome {
  std::string deconvolver;  ///< With `stop`: of the last step.
  CleanStop stop = CleanStop::threshold;
  std::vector<CycleRecord> history;
  CycleRecord kept;  ///< The cycle whose model was written.
  double residual_rms_jy = 0;
};

/// What a run chose and found. A dry run fills in no more than the first group.
struct ImagingReport {
  Observation observation;
  SampleCounts counts;
  std::string gridder;  ///< Never "auto".
  std::string device;
  ImagingPlan plan;
  double memory_bytes = 0;  ///< Predicted.
  std::vector<std::filesystem::path> outputs;
  std::string method;  ///< The plan in a line, for a gridder that has no kernel; otherwise empty.
  std::optional<std::uint64_t> compressed_samples;

  std::optional<ImageStatistics> image;  ///< Of the restored image, or else the dirty one.
  std::optional<Beam> beam;
  std::optional<CleanOutcome> clean;
  std::optional<Verification> verification;
};

/// Reads, weights, images, cleans and writes. Whatever can be refused is refused before gridding.
ImagingReport run_imaging(const ImagingOptions& options, const RunContext& context);

}  // namespace uvsplat
