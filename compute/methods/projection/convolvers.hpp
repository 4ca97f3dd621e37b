#pragma once

#include <memory>

#include "compute/methods/projection/convolver.hpp"
#include "compute/methods/projection/projection_planner.hpp"
#include "engine/gpu/device.hpp"

namespace uvsplat::projection {

/// Threads sum batches in private buffers, which are added to a CpuGrid<float> in order.
std::unique_ptr<Convolver> make_cpu_convolver(const ProjectionPlan& plan);
ConvolverModel cpu_convolver_model();

/// How a device adds kernels to its canvas. docs/internals/projection.md describes them.
enum class Strategy { raster, atomic, romein, gather };

std::unique_ptr<Convolver> make_device_convolver(gpu::Device& device, const ProjectionPlan& plan,
                                                 Strategy strategy);
ConvolverModel device_convolver_model(const gpu::DeviceInfo& device, Strategy strategy);

}  // namespace uvsplat::projection
