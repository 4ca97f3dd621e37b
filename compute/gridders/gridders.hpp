#pragma once

#include <memory>
#include <string>

#include "engine/gpu/device.hpp"
#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/plan.hpp"

// The published ways to grid in a compute shader. docs/internals/gridders.md describes them.

namespace uvsplat {

std::unique_ptr<Gridder> make_atomic_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context);
std::unique_ptr<Gridder> make_binned_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context);
std::unique_ptr<Gridder> make_gather_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context);
std::unique_ptr<Gridder> make_romein_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context);

// Why they cannot run on this device; empty when they can. All but `atomic` work in teams.
std::string atomic_obstacle(const gpu::DeviceInfo& device);
std::string team_obstacle(const gpu::DeviceInfo& device);

// About how many nanoseconds the gridding of one adjoint takes. The figures for a software driver
// are fitted to lavapipe, and those for a GPU are estimates from counts of operations.
double atomic_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan);
double binned_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan);
double gather_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan);
double romein_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan);

// The device memory that the samples, work lists, canvas and grid need.
double compute_gridder_bytes(const gpu::DeviceInfo& device, const ImagingPlan& plan);
double gather_bytes(const gpu::DeviceInfo& device, const ImagingPlan& plan);

}  // namespace uvsplat
