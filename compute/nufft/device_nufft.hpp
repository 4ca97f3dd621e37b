#pragma once

#include <memory>
#include <span>
#include <string>

#include "compute/nufft/plan.hpp"
#include "compute/nufft/transform.hpp"
#include "compute/vulkan/vulkan_backend.hpp"
#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/plan.hpp"

// The imager's gridders see the last two axes as u and v, and the first of three as w, along which
// they spread with the same kernel.

namespace uvsplat::nufft {

using MakeGridder = std::unique_ptr<Gridder> (*)(gpu::Device&, const ImagingPlan&, const SampleSet&,
                                                 const RunContext&);

/// `model` is the gridder's.
Plan plan_for_device(const Request& request, const CostModel& model);

/// Says what is needed and what there is, if the plan does not fit the device; otherwise empty.
std::string device_shortfall(const Plan& plan, const CostModel& model, VulkanBackend& backend);

/// There is at least one point.
std::unique_ptr<Transform> make_device_transform(std::unique_ptr<VulkanBackend> backend,
                                                 MakeGridder make_gridder, const Plan& plan,
                                                 std::span<const double> points);

}  // namespace uvsplat::nufft
