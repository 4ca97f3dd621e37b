#pragma once

#include "compute/methods/direct/direct_operator.hpp"
#include "compute/opengl/gl_backend.hpp"
#include "compute/registry.hpp"

// The gridders, besides `cpu`, whose images lie in host memory.

namespace uvsplat {

namespace host_gridders {

std::unique_ptr<Backend> start_direct(const GridderEntry& gridder,
                                      const gpu::DeviceOptions& options);
CostModel direct_cost_model(Backend& backend, double epsilon);
std::unique_ptr<MeasurementOperator> sum_directly(Backend& backend, const ImagingPlan& plan,
                                                  const SampleSet& samples,
                                                  const RunContext& context);

}  // namespace host_gridders

inline constexpr GridderEntry direct_gridder{
    .name = "direct",
    .description = "the exact Fourier sum, as a reference; slow",
    .least_epsilon = least_direct_epsilon,
    .make_backend = host_gridders::start_direct,
    .cost_model = host_gridders::direct_cost_model,
    .make_operator = host_gridders::sum_directly,
    .has_kernel = false};

inline constexpr GridderEntry raster_gl_gridder{
    .name = "raster-gl",
    .description = "the same point sprites on OpenGL, with the CPU's transforms",
    .least_epsilon = least_single_epsilon,
    .make_backend = [](const GridderEntry&,
                       const gpu::DeviceOptions& options) { return make_gl_backend(options); },
    .cost_model = gl_cost_model,
    .make_operator = make_gl_operator,
    .uses_opengl = true};

/// Why a gridder will not start on this machine, with the cure; empty when it will.
std::string why_unavailable(const GridderEntry& gridder, const gpu::DeviceOptions& options = {});

/// make_plan, or for a gridder without a kernel the plan that has none. That one is never refused
/// for its w-planes, and any kernel set by hand is a UsageError.
ImagingPlan plan_for(const GridderEntry& gridder, const ImageGeometry& geometry,
                     const SampleExtent& extent, double epsilon, const CostModel& model,
                     const KernelRequest& request = {});

/// What the gridder will do, in a line.
std::string describe(const GridderEntry& gridder, const ImagingPlan& plan);

/// Throws a UsageError with the time that a direct sum would take, if that is more than ten minutes
/// for each image. Other gridders pass.
void refuse_if_absurdly_slow(const GridderEntry& gridder, const ImagingPlan& plan);

}  // namespace uvsplat
