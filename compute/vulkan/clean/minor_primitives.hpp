#pragma once

#include <memory>

#include "compute/vulkan/vulkan_backend.hpp"
#include "engine/clean/minor/primitives.hpp"

namespace uvsplat {

std::unique_ptr<minor::Primitives> make_minor_primitives(VulkanBackend& backend);

}  // namespace uvsplat
