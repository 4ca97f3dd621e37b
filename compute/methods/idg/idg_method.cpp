#include <algorithm>

#include <fmt/core.h>

#include "compute/cpu/cpu_transform.hpp"
#include "compute/methods/idg/idg_gridder.hpp"
#include "compute/methods/idg/partition.hpp"
#include "compute/methods/idg/pixel_tables.hpp"
#include "compute/methods/idg/subgridders.hpp"
#include "compute/methods/stacking/w_stacking.hpp"
#include "compute/probe/probe.hpp"
#include "compute/vulkan/fourier/vulkan_transform.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

void check_request(const OperatorRequest& request) {
  if (!request.gridder->has_kernel || request.gridder->uses_opengl) {
    throw UsageError(
        fmt::format("the {} gridder has no image-domain gridding; use --gridder cpu, or one that "
                    "runs on Vulkan",
                    request.gridder->name));
  }
  if (request.kernel != KernelRequest()) {
    throw UsageError(
        "image-domain gridding has no kernel to set by hand; leave out the kernel's options");
  }
}

/// `device` is null for the CPU.
idg::Machine machine_of(const gpu::Device* device, const CostModel& model,
                        const OperatorRequest& request) {
  if (device) {
    return {idg::vulkan_sides(), true, model.good_length, [&, device](const idg::Plan& plan) {
              return idg::vulkan_cost(device->info(), request, plan) +
                     vulkan_transform_cost(device->info(), plan.grid);
            }};
  }
  return {idg::cpu_sides(), false, model.good_length, [&](const idg::Plan& plan) {
            return idg::cpu_cost(request, plan) + model.cost(without_samples(plan.grid));
          }};
}

/// The bytes of the tables of screens and beams, if they fit.
double checked_table_bytes(const OperatorRequest& request, const gpu::Device* device,
                           const idg::Plan& plan) {
  const double bytes =
      idg::screen_table_bytes(request, plan) + idg::pattern_table_bytes(request, plan);
  const double budget = request.kernel_memory_bytes > 0 ? request.kernel_memory_bytes : INFINITY;
  const double binding =
      device ? static_cast<double>(device->limits().storage_buffer_bytes) : INFINITY;
  if (bytes <= std::min(budget, binding)) return bytes;
  throw ResourceError(fmt::format(
      "the screens and beams take {} on subgrids of {} x {} pixels, and {}", format_bytes(bytes),
      plan.side, plan.side,
      bytes > binding ? fmt::format("{} allows {}; use --gridder cpu, or fewer screens",
                                    request.backend->device_name(), format_bytes(binding))
                      : fmt::format("--kernel-memory is {}; raise that, or use fewer screens",
                                    format_bytes(budget))));
}

std::string describe(const idg::Plan& plan) {
  const ImagingPlan& grid = plan.grid;
  return fmt::format("subgrids of {0} x {0} every {1} cells, taper {2}, {3} x {4} cells, {5}",
                     plan.side, plan.tile, grid.kernel.support, grid.grid_width, grid.grid_height,
                     counted(grid.planes.count(), "w-layer"));
}

std::unique_ptr<MeasurementOperator> make_idg_operator(const OperatorRequest& request,
                                                       const idg::Plan& plan,
                                                       const RunContext& context) {
  if (plan.grid.by_hand) {
    context.warning(fmt::format(
        "{}: its screens have finer detail than subgrids hold, so expect errors of up to {:.1g}",
        request.screens->layout().path.string(), plan.grid.predicted_error));
  }
  const auto make = [plan](const OperatorRequest& on, const RunContext& own_context) {
    gpu::Device* device = on.backend->gpu_device();
    auto subgridder = device ? idg::make_vulkan_subgridder(*device, on, plan)
                             : idg::make_cpu_subgridder(on, plan);
    return make_w_stacking(
        plan.grid.planes.count(), idg::make_gridder(on, plan, std::move(subgridder), own_context),
        device ? make_vulkan_transform(*device, plan.grid) : cpu::make_transform<float>(plan.grid),
        static_cast<int>(on.samples.size()));
  };
  return make_probed(request, plan.grid, make, context);
}

}  // namespace

MethodPlan plan_idg(const OperatorRequest& request) {
  check_request(request);
  const gpu::Device* device = request.backend->gpu_device();
  const idg::Plan plan = idg::make_plan(request, machine_of(device, request.cost_model(), request));

  const auto products = static_cast<double>(request.samples.size());
  const double table_bytes = checked_table_bytes(request, device, plan);
  const double resting = table_bytes + products * (plan.work.runs * sizeof(idg::Run) +
                                                   plan.work.groups * sizeof(glsl::IdgGroup));
  const double prediction_bytes = products * plan.work.samples * sizeof(Complex);
  const double layer_bytes =
      sizeof(Complex) * (plan.grid.span_u() + 2 * plan.side) * (plan.grid.span_v() + 2 * plan.side);
  constexpr double sorting_ns = 40;
  constexpr double table_ns_per_byte = 5;
  constexpr double compiling_ns = 1e8;
  return {.grid = plan.grid,
          .description = describe(plan),
          .cost = plan.cost,
          .setup_cost = products * (3 * plan.work.samples + sorting_ns * plan.work.runs) +
                        table_ns_per_byte * table_bytes + (device ? compiling_ns : 0),
          .bytes = resting + prediction_bytes + (request.leaks() ? products : 1) * layer_bytes +
                   vulkan_transform_bytes(plan.grid) + idg::scratch_bytes,
          .resting_bytes = resting,
          .sample_work_bytes = prediction_bytes,
          .kernel_bytes = table_bytes,
          .widest_kernel = plan.side,
          .make = std::bind_front(make_idg_operator, request, plan)};
}

}  // namespace uvsplat
