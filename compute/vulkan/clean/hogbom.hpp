#pragma once

#include <memory>

#include "compute/vulkan/vulkan_backend.hpp"
#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// Högbom's CLEAN: every component is the peak of the whole residual, and is subtracted from it
/// with the whole PSF.
std::unique_ptr<Deconvolver> make_hogbom(VulkanBackend& backend);

}  // namespace uvsplat
