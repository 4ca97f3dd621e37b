#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "engine/clean/clean_history.hpp"
#include "engine/ops/backend.hpp"
#include "engine/ops/kernels/plan.hpp"
#include "engine/samples/verify.hpp"
#include "jobs/calibrate/calibration_report.hpp"
#include "jobs/image/image_limit.hpp"
#include "jobs/image/planes/plane_image.hpp"

namespace uvsplat {

/// Over all the groups of planes that were cleaned.
struct CleanOutcome {
  std::string deconvolver;                ///< Of the last step.
  CleanStop stop = CleanStop::threshold;  ///< The last step's, in the group that ended worst.
  int components = 0;
  int major_cycles = 0;  ///< The most of any group.
  int divergences = 0;   ///< Cycles that were undone for that.

  /// Takes in more groups.
  void add(CleanStop their_stop, int their_components, int their_cycles, int their_divergences) {
    divergences += their_divergences;
    stop = std::max(stop, their_stop);
    components += their_components;
    major_cycles = std::max(major_cycles, their_cycles);
  }
};

struct PlaneReport {
  PlaneLabel label;
  std::filesystem::path file;
  ImageStatistics image;  ///< Of the restored image, or else the dirty one.
  double model_flux_jy = 0;
  double residual_rms_jy = 0;
};

struct MethodReport {
  std::string_view w;     ///< Never "auto"; empty for a gridder that has no kernel.
  std::string_view beam;  ///< Empty without a primary beam.
  std::string description;
  double kernel_bytes = 0;
  int widest_kernel = 0;
  double padding = 0;    ///< Of the image that is gridded, which may be a coarser one.
  std::string w_planes;  ///< In words.
};

/// What a run chose and found. A dry run fills in no more than the first group.
struct ImagingReport {
  SampleCounts counts;
  std::string gridder;  ///< Never "auto".
  std::string device;
  std::string gridder_reason;  ///< Why `auto` took it; empty for a gridder that was named.
  std::string fallback;        ///< What went wrong on a device, if the CPU took over from one.
  ImagingPlan plan;            ///< Of the first slice that has samples.
  double memory_bytes = 0;     ///< Predicted.
  std::vector<std::filesystem::path> outputs;
  MethodReport method;
  std::optional<std::uint64_t> compressed_samples;
  int ranks = 1;
  std::size_t parts = 0;  ///< The most that slices which are imaged together stream in; 0 for none.
  int blank_planes = 0;

  std::map<PlaneId, PlaneReport> planes;  ///< For the first term alone.
  std::optional<CleanOutcome> clean;
  std::optional<ImageLimit> limit;  ///< Of the first plane that was cleaned to automatic depth.
  std::optional<CalibrationReport> calibration;
  std::optional<Verification> verification;  ///< The worst.

  /// The first product over the whole band in the first interval, or the next that is not blank.
  /// A dry run has none.
  const PlaneReport& headline() const;
  /// Returns whether this one is the worst so far.
  bool keep_worst(const Verification& found);
  /// Takes note of a finished image.
  void add(const PlaneLabel& label, const HostImage& image, std::filesystem::path file);
};

}  // namespace uvsplat
