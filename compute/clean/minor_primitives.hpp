#pragma once

#include <memory>

#include "compute/backend/vulkan_backend.hpp"
#include "engine/minor/primitives.hpp"

namespace uvsplat {

std::unique_ptr<minor::Primitives> make_minor_primitives(VulkanBackend& backend);

}  // namespace uvsplat
