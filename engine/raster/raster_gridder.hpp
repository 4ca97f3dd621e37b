#pragma once

#include <memory>
#include <string>

#include "engine/gpu/device.hpp"
#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat {

/// Grids with the graphics pipeline: point sprites, filtered kernel textures and additive blending.
std::unique_ptr<Gridder> make_raster_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context);

/// The same for products with the same rows and channels, which share the sprites and look-ups.
std::unique_ptr<Gridder> make_shared_raster_gridder(gpu::Device& device, const ImagingPlan& plan,
                                                    std::span<const SampleSet* const> products,
                                                    const RunContext& context);

/// Why it cannot run on this device; empty when it can.
std::string raster_obstacle(const gpu::DeviceInfo& device);
/// About how many nanoseconds the gridding of one adjoint takes.
double raster_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan);
/// The device memory that its samples, canvas and grid need.
double raster_bytes(const gpu::DeviceInfo& device, const ImagingPlan& plan);

}  // namespace uvsplat
