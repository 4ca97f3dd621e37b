#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jobs/compare/timing.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat::compare {

struct Options {
  /// The data, the image, the device, and the base case's epsilon and kernel.
  ImagingOptions imaging;
  std::vector<std::string> presets;   ///< For when there are no inputs; empty to suit the device.
  std::vector<std::string> gridders;  ///< Empty for all.
  /// By default all, except on a software driver with more than it can sweep in a few minutes.
  std::optional<std::vector<std::string>> sweeps;
  int repeats = 3;
};

/// Throws a UsageError that names the option which is out of range.
void validate(const Options& options);

struct Comparison {
  std::string device;  ///< The Vulkan device; empty when there is none.
  bool software = false;
  std::string opengl_device;  ///< EGL chooses its own; empty where `raster-gl` did not start.
  bool opengl_software = false;
  int repeats = 0;
  std::vector<Timing> timings;  ///< By workload, then by case, then by gridder.
};

/// Hears of each case's timings as they end.
using CaseListener = std::function<void(std::span<const Timing>)>;

/// Reads the inputs or simulates the presets, and races the gridders on each.
Comparison run_comparison(const Options& options, const RunContext& context,
                          const CaseListener& listener = {});

/// The same for weighted samples that are in memory and fit the geometry.
Comparison run_comparison(const Options& options, const std::string& name, const SampleSet& samples,
                          const ImageGeometry& geometry, const RunContext& context,
                          const CaseListener& listener = {});

struct Verdict {
  std::string gridder;  ///< Empty when none ran within its error.
  std::vector<std::string> sentences;
};

/// Recommends the gridder with the least total time over the base cases, among those that kept to
/// their error in all of them.
Verdict judge(const Comparison& comparison);

}  // namespace uvsplat::compare
