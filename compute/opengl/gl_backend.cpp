#include "compute/opengl/gl_backend.hpp"

#include <fmt/core.h>

#include "compute/cpu/cpu_backend.hpp"
#include "compute/cpu/cpu_operator.hpp"
#include "compute/cpu/cpu_transform.hpp"
#include "compute/methods/stacking/w_stacking.hpp"
#include "compute/opengl/gl_gridder.hpp"
#include "engine/core/error.hpp"
#include "engine/raster/raster_gridder.hpp"

namespace uvsplat {
namespace {

/// The CPU's back end, with a context to grid in.
class GlBackend final : public CpuBackend {
 public:
  explicit GlBackend(const gpu::DeviceOptions& options) : gl(options) {}

  std::string device_name() const override { return gl.info().name + " through OpenGL"; }
  bool is_software() const override { return gl.info().software; }
  double device_seconds() override { return seconds; }

  gl::Context gl;
  double seconds = 0;  ///< Without copying tiles to and from the host.
};

}  // namespace

std::unique_ptr<Backend> make_gl_backend(const gpu::DeviceOptions& options) {
  try {
    return std::make_unique<GlBackend>(options);
  } catch (const ResourceError& error) {
    throw ResourceError(fmt::format("the raster-gl gridder cannot run, as {}", error.what()));
  }
}

CostModel gl_cost_model(Backend& backend, double /*epsilon*/) {
  const gpu::DeviceInfo device = dynamic_cast<GlBackend&>(backend).gl.info();
  const CostModel host = cpu::cost_model(min_single_epsilon);
  return {.min_epsilon = min_single_epsilon,
          .rounding_error = host.rounding_error,
          .lookup_error = 1e-6,
          .good_length = host.good_length,
          .cost =
              [=](const ImagingPlan& plan) {
                return raster_cost(device, plan) + host.cost(without_samples(plan));
              },
          .bytes =
              [=](const ImagingPlan& plan) {
                return raster_bytes(device, plan) + host.bytes(without_samples(plan));
              }};
}

std::unique_ptr<MeasurementOperator> make_gl_operator(Backend& backend, const ImagingPlan& plan,
                                                      const SampleSet& samples,
                                                      const RunContext& context) {
  auto& own = dynamic_cast<GlBackend&>(backend);
  return make_w_stacking(plan.planes.count(),
                         make_gl_gridder(own.gl, own.seconds, plan, samples, context),
                         cpu::make_transform<float>(plan));
}

}  // namespace uvsplat
