#pragma once

#include <memory>

#include "compute/methods/idg/idg_plan.hpp"
#include "compute/methods/idg/subgridder.hpp"
#include "engine/gpu/device.hpp"

namespace uvsplat::idg {

/// For a CpuGrid<float>.
std::unique_ptr<Subgridder> make_cpu_subgridder(const OperatorRequest& request, const Plan& plan);
std::vector<int> cpu_sides();
/// Of one adjoint's subgrids, in the unit of cpu::cost_model.
double cpu_cost(const OperatorRequest& request, const Plan& plan);

/// For a DeviceGrid.
std::unique_ptr<Subgridder> make_vulkan_subgridder(gpu::Device& device,
                                                   const OperatorRequest& request,
                                                   const Plan& plan);
std::vector<int> vulkan_sides();
/// Of one adjoint's subgrids, in nanoseconds.
double vulkan_cost(const gpu::DeviceInfo& device, const OperatorRequest& request, const Plan& plan);

/// The most that either holds for its batches.
inline constexpr double scratch_bytes = 100e6;

}  // namespace uvsplat::idg
