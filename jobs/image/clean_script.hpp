#pragma once

#include <map>

#include "engine/clean/mask.hpp"
#include "jobs/image/clean_steps.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

/// The steps of CLEAN that some options ask for, and their masks.
class CleanScript {
 public:
  /// Reads the files that the options name.
  explicit CleanScript(const CleanOptions& options);

  const CleanOptions& options() const { return options_; }
  const std::vector<CleanStep>& steps() const { return steps_; }
  bool is_from_file() const { return !options_.clean_steps.empty(); }
  bool has_automatic_depth() const {
    return options_.clean.niter > 0 && std::ranges::any_of(steps_, &CleanStep::automatic_depth);
  }
  /// As Mask::complete, for every mask.
  ImageGeometry complete(ImageGeometry wanted, const SkyDirection& centre) const;
  /// As Mask::match, for every mask.
  void match(const PlaneLayout& layout, bool by_number);
  /// Whether the step's mask differs from plane to plane.
  bool masks_by_plane(const CleanStep& step) const {
    return !step.mask.empty() && masks_.at(step.mask).is_cube();
  }
  /// As Mask::pixels, less the step's border and horizon; null if it has none of them. Throws
  /// InputError if the step's map of the noise has another size.
  std::shared_ptr<const HostImage> mask_of(const CleanStep& step, const ImageGeometry& geometry,
                                           std::span<const MaskedPlane> planes = {}) const;

 private:
  CleanOptions options_;
  std::vector<CleanStep> steps_;
  std::map<std::filesystem::path, Mask> masks_;
};

}  // namespace uvsplat
