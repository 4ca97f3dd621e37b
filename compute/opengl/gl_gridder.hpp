#pragma once

#include "compute/opengl/gl_backend.hpp"
#include "engine/ops/gridder.hpp"
#include "engine/raster/opengl/context.hpp"

namespace uvsplat {

/// Draws a tile at a time, and reads each back into a CpuGrid<float>. It keeps the times in
/// `status` up to date.
std::unique_ptr<Gridder> make_gl_gridder(gl::Context& gl, GlStatus& status, const ImagingPlan& plan,
                                         const SampleSet& samples, const RunContext& context);

}  // namespace uvsplat
