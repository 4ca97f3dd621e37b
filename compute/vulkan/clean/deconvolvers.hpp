#pragma once

#include "compute/vulkan/vulkan_backend.hpp"
#include "engine/ops/deconvolver.hpp"

// The plain minor cycles for a VulkanBackend's images.

namespace uvsplat {

/// Högbom's CLEAN: every component is the peak of the whole residual, and is subtracted from it
/// with the whole PSF.
MinorCycleResult run_hogbom(VulkanBackend& backend, const CleanPlane& plane,
                            const MinorCycleSettings& settings, const RunContext& context);

/// Clark's CLEAN: components are found in a list of bright pixels, with a patch of the PSF, so
/// their cost does not grow with the image.
MinorCycleResult run_clark(VulkanBackend& backend, const CleanPlane& plane,
                           const MinorCycleSettings& settings, const RunContext& context);

struct ClarkTuning {
  /// The small patch, which stays in a processor's cache, serves where the PSF is faint outside it.
  int small_patch_side = 512;
  int large_patch_side = 2048;
  int listed_pixels = 65536;  ///< Also the most that is allowed.
  /// Components times pixels beyond which the major cycle is left to update the residual.
  double max_subtractions = 1e8;
};

MinorCycleResult run_tuned_clark(VulkanBackend& backend, const ClarkTuning& tuning,
                                 const CleanPlane& plane, const MinorCycleSettings& settings,
                                 const RunContext& context);

}  // namespace uvsplat
