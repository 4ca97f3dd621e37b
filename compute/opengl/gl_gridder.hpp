#pragma once

#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/plan.hpp"
#include "engine/raster/opengl/context.hpp"

namespace uvsplat {

/// Draws a tile at a time, and reads each back into a CpuGrid<float>. It adds the device's time
/// to `seconds`.
std::unique_ptr<Gridder> make_gl_gridder(gl::Context& gl, double& seconds, const ImagingPlan& plan,
                                         const SampleSet& samples, const RunContext& context);

}  // namespace uvsplat
