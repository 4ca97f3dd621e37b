#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "compute/methods/method_options.hpp"
#include "compute/registry.hpp"
#include "engine/samples/verify.hpp"
#include "jobs/compare/cases.hpp"

namespace uvsplat::compare {

struct Spread {
  double median = 0;
  double least = 0;
  double most = 0;

  double relative_width() const { return median > 0 ? (most - least) / median : 0; }
};

/// Seconds by the host's clock, and by the device's timestamps where it has them.
struct StageTime {
  Spread clock;
  std::optional<Spread> device;
};

/// `prepare` plans, sorts and makes tables; `upload` packs the samples and moves them to the
/// device; `fft` is the adjoint's, with its w-screens; `total` is those, and the whole forward
/// operator.
enum Stage { prepare, upload, grid, degrid, fft, total };
inline constexpr auto stage_names =
    std::to_array<std::string_view>({"prepare", "upload", "grid", "degrid", "fft", "total"});

/// One gridder's runs of one case.
struct Timing {
  std::string workload;
  Case setting;
  std::string gridder;
  std::string device;
  std::string obstacle;  ///< Why it did not run; then nothing below is set.

  ImagingPlan plan;
  int support = 0;  ///< Of the widest kernel.
  int w_planes = 0;
  std::array<StageTime, stage_names.size()> times;
  double memory_bytes = 0;  ///< As planned.
  double error = 0;         ///< Of the dirty image, against the direct sum.
  double forward_error = 0;
  bool identical = false;  ///< Whether every rerun gave the same bits.
  double additions = 0;    ///< To grid points, in one adjoint.

  bool ran() const { return obstacle.empty(); }
  /// The device's timestamps where they cover the stage, and otherwise the clock.
  const Spread& seconds(Stage stage) const {
    return times[stage].device ? *times[stage].device : times[stage].clock;
  }
  /// Through the gridding stage.
  double samples_per_second() const {
    return static_cast<double>(plan.extent.count) / seconds(grid).median;
  }
  double additions_per_second() const { return additions / seconds(grid).median; }
};

/// The samples of a case, and the direct sums that all its timings are checked against.
struct CaseData {
  const SampleSet& samples;
  SampleExtent extent;
  std::optional<DirectPixels> pixels;  ///< The first timing works these out.
};

struct TimingOptions {
  int repeats = 0;
  bool force = false;  ///< Run a direct sum however long it takes.
  MethodOptions method;
};

/// Runs once to warm up and to measure the errors, and then the repeats, each from the start.
/// Throws UsageError or ResourceError for a case that this gridder cannot run.
void time_gridder(Timing& timing, const GridderEntry& gridder, Backend& backend, CaseData& data,
                  TimingOptions options, const RunContext& context);

}  // namespace uvsplat::compare
