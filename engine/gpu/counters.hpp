#pragma once

#include "engine/core/work_counts.hpp"

namespace uvsplat::gpu {

class Device;

/// What has been asked so far of this device and of those that share it. It has no host seconds.
WorkCounts counts(const Device& device);
/// For a library that calls Vulkan itself.
void add_counts(const Device& device, const WorkCounts& work);

}  // namespace uvsplat::gpu
