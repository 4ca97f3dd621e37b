#pragma once

#include <string>

#include <vulkan/vulkan_core.h>

// A driver's compiled pipelines are kept in the user's cache from one run to the next.

namespace uvsplat::gpu {

class Device;

/// Part of a file's name, which differs between models of device and between builds of a driver.
std::string driver_key(const Device& device);
/// For a library that builds its own pipelines.
VkPipelineCache pipeline_cache(const Device& device);

}  // namespace uvsplat::gpu
