#include "compute/host_gridders.hpp"

#include <fmt/core.h>

#include "compute/cpu/cpu_backend.hpp"
#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

constexpr double most_direct_seconds = 600;

std::string rough_duration(double seconds) {
  if (seconds < 1) return "under a second";
  if (seconds < 120) return fmt::format("about {:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("about {:.0f} minutes", seconds / 60);
  if (seconds < 172800) return fmt::format("about {:.0f} hours", seconds / 3600);
  return fmt::format("about {:.0f} days", seconds / 86400);
}

}  // namespace

namespace host_gridders {

std::unique_ptr<Backend> start_direct(const GridderEntry& /*gridder*/,
                                      const gpu::DeviceOptions& /*options*/) {
  return std::make_unique<CpuBackend>();
}

CostModel direct_cost_model(Backend& /*backend*/, double /*epsilon*/) {
  return {.least_epsilon = least_direct_epsilon,
          .good_length = [](int) { return true; },
          .cost = direct_seconds,
          .bytes = direct_bytes};
}

std::unique_ptr<MeasurementOperator> sum_directly(Backend& /*backend*/, const ImagingPlan& plan,
                                                  const SampleSet& samples,
                                                  const RunContext& /*context*/) {
  return make_direct_operator(plan, samples);
}

}  // namespace host_gridders

std::string why_unavailable(const GridderEntry& gridder, const gpu::DeviceOptions& options) {
  try {
    gridder.start(options);
    return {};
  } catch (const ResourceError& error) {
    return error.what();
  }
}

ImagingPlan plan_for(const GridderEntry& gridder, const ImageGeometry& geometry,
                     const SampleExtent& extent, double epsilon, const CostModel& model,
                     const KernelRequest& request) {
  if (gridder.has_kernel) return make_plan(geometry, extent, epsilon, model, request);
  if (request.by_hand()) {
    throw UsageError(
        fmt::format("the {} gridder has no kernel; leave out --kernel, --support, --padding, "
                    "--kernel-lookup and --oversampling",
                    gridder.name));
  }
  return make_direct_plan(geometry, extent, epsilon);
}

std::string describe(const GridderEntry& gridder, const ImagingPlan& plan) {
  if (gridder.has_kernel) return describe(plan);
  return fmt::format("{} samples at each of {} pixels, {} for each image", plan.extent.count,
                     plan.geometry.pixels(), rough_duration(direct_seconds(plan)));
}

void refuse_if_absurdly_slow(const GridderEntry& gridder, const ImagingPlan& plan) {
  if (gridder.has_kernel || direct_seconds(plan) <= most_direct_seconds) return;
  throw UsageError(
      fmt::format("the {} gridder would sum {}; use a smaller --size, less data or another "
                  "--gridder, or add --force to run it anyway",
                  gridder.name, describe(gridder, plan)));
}

}  // namespace uvsplat
