#pragma once

#include <memory>
#include <optional>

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

struct GlStatus {
  bool software = false;
  /// By the device's timestamps, over all the planes of the last adjoint and the last forward.
  /// They leave out copying tiles to and from the host.
  double grid_seconds = 0;
  double degrid_seconds = 0;
};

/// None for any other back end.
std::optional<GlStatus> gl_status(const Backend& backend);

}  // namespace uvsplat
