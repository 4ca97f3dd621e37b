#pragma once

#include <memory>

#include "engine/gpu/device.hpp"
#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat {

/// Transforms a plane one axis at a time, in slabs of rows. The first pass skips the grid's empty
/// rows and the second the padding, and no binding is ever larger than a slab.
std::unique_ptr<GridTransform> make_vulkan_transform(gpu::Device& device, const ImagingPlan& plan);

bool is_vulkan_transform_length(int length);
/// About how many nanoseconds the transforms of one adjoint take.
double vulkan_transform_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan);
/// The device memory that the transform needs beside the grid.
double vulkan_transform_bytes(const ImagingPlan& plan);

}  // namespace uvsplat
