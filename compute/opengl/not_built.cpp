// Stands in for the rest of this folder where UVSPLAT_OPENGL is off.
#include "compute/opengl/gl_backend.hpp"
#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

[[noreturn]] void refuse() {
  throw ResourceError(
      "the raster-gl gridder cannot run, as this uvsplat was built without OpenGL; build it with "
      "-DUVSPLAT_OPENGL=ON, or choose another --gridder");
}

}  // namespace

std::unique_ptr<Backend> make_gl_backend(const gpu::DeviceOptions& /*options*/) {
  refuse();
}

CostModel gl_cost_model(Backend& /*backend*/, double /*epsilon*/) {
  refuse();
}

std::unique_ptr<MeasurementOperator> make_gl_operator(Backend& /*backend*/,
                                                      const ImagingPlan& /*plan*/,
                                                      const SampleSet& /*samples*/,
                                                      const RunContext& /*context*/) {
  refuse();
}

}  // namespace uvsplat
