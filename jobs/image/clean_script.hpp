#pragma once

#include <map>

#include "engine/clean/mask.hpp"
#include "jobs/image/clean_steps.hpp"
#include "jobs/image/imaging_report.hpp"
#include "jobs/image/planes/clean_group.hpp"

namespace uvsplat {

/// A run's steps of CLEAN, and their masks.
class CleanScript {
 public:
  /// Reads the files that the options name.
  explicit CleanScript(const ImagingOptions& options);

  const std::vector<CleanStep>& steps() const { return steps_; }
  bool needs_thermal_noise() const { return limit_to_thermal_noise_; }
  /// As Mask::complete, for every mask.
  ImageGeometry complete(ImageGeometry wanted, const SkyDirection& centre);
  /// Throws InputError for a mask that holds no pixel of this image.
  void check_masks(const ImageGeometry& geometry) const;

  /// Adds to `outcome`. Returns the models as components if a list of sources is to be saved.
  std::vector<ScaleComponent> run(const CleanGroup& group, CleanOutcome& outcome,
                                  const RunContext& context,
                                  const std::function<void()>& after_cycle) const;

 private:
  std::vector<CleanStep> steps_;
  std::map<std::filesystem::path, Mask> masks_;
  bool limit_to_thermal_noise_;
  bool lists_components_;
};

}  // namespace uvsplat
