#pragma once

#include <memory>

#include "compute/vulkan/vulkan_backend.hpp"
#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// Clark's CLEAN: components are found in a list of bright pixels, with a patch of the PSF, so
/// their cost does not grow with the image.
std::unique_ptr<Deconvolver> make_clark(VulkanBackend& backend);

struct ClarkTuning {
  /// The small patch, which stays in a processor's cache, serves where the PSF is faint outside it.
  int small_patch_side = 512;
  int large_patch_side = 2048;
  int listed_pixels = 65536;  ///< Also the most that is allowed.
  /// Components times pixels beyond which the major cycle is left to update the residual.
  double most_subtractions = 1e8;
};

std::unique_ptr<Deconvolver> make_tuned_clark(VulkanBackend& backend, const ClarkTuning& tuning);

}  // namespace uvsplat
