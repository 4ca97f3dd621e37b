#pragma once

#include <memory>

#include "engine/gpu/device.hpp"
#include "engine/ops/kernels/plan.hpp"
#include "engine/ops/measurement_operator.hpp"

// The point-sprite gridder on OpenGL. Its images, transforms and minor cycles are the CPU's.

namespace uvsplat {

/// Throws a ResourceError with the reason and the cure where OpenGL cannot be had.
std::unique_ptr<Backend> make_gl_backend(const gpu::DeviceOptions& options);

// These two take that back end. The operator may be used from any thread, one at a time.
CostModel gl_cost_model(Backend& backend, double epsilon);
std::unique_ptr<MeasurementOperator> make_gl_operator(Backend& backend, const ImagingPlan& plan,
                                                      const SampleSet& samples,
                                                      const RunContext& context);

}  // namespace uvsplat
