#include "compute/methods/idg/idg_method.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "compute/cpu/cpu_transform.hpp"
#include "compute/methods/idg/idg_operators.hpp"
#include "compute/methods/idg/partition.hpp"
#include "compute/methods/idg/pixel_tables.hpp"
#include "compute/methods/idg/subgridders.hpp"
#include "compute/probe/probe.hpp"
#include "compute/vulkan/fourier/vulkan_transform.hpp"
#include "compute/vulkan/vulkan_backend.hpp"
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
                        const idg::Problem& problem) {
  if (device) {
    return {idg::vulkan_sides(), true, model.good_length, [&, device](const idg::Plan& plan) {
              return idg::vulkan_cost(device->info(), problem, plan) +
                     vulkan_transform_cost(device->info(), plan.grid);
            }};
  }
  return {idg::cpu_sides(), false, model.good_length, [&](const idg::Plan& plan) {
            ImagingPlan without_samples = plan.grid;
            without_samples.extent.count = 0;
            return idg::cpu_cost(problem, plan) + model.cost(without_samples);
          }};
}

/// The bytes of the tables of screens and beams, if they fit.
double checked_table_bytes(const OperatorRequest& request, const gpu::Device* device,
                           const idg::Problem& problem, const idg::Plan& plan) {
  const double bytes =
      idg::screen_table_bytes(problem, plan) + idg::pattern_table_bytes(problem, plan);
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

std::unique_ptr<ProductOperators> make_idg_operators(Backend& backend, gpu::Device* device,
                                                     const idg::Problem& problem,
                                                     const idg::Plan& plan,
                                                     const RunContext& context) {
  if (plan.grid.by_hand) {
    context.warning(fmt::format(
        "{}: its screens have finer detail than subgrids hold, so expect errors of up to {:.1g}",
        problem.screens->layout().path.string(), plan.grid.predicted_error));
  }
  const auto on_cpu = [problem, plan](const RunContext& own) {
    return idg::make_operators(problem, plan, idg::make_cpu_subgridder(problem, plan),
                               cpu::make_transform<float>(plan.grid), own);
  };
  if (!device) return on_cpu(context);
  return with_probe(
      idg::make_operators(problem, plan, idg::make_vulkan_subgridder(*device, problem, plan),
                          make_vulkan_transform(*device, plan.grid), context),
      {.backend = &backend,
       .promised_error = plan.grid.promised_error(),
       .samples = problem.samples,
       .make_twin = on_cpu,
       .products = problem.products,
       .beams = problem.beams,
       .screens = problem.screens});
}

}  // namespace

MethodPlan plan_idg(const OperatorRequest& request) {
  check_request(request);
  auto* vulkan = dynamic_cast<VulkanBackend*>(request.backend);
  gpu::Device* device = vulkan ? &vulkan->device() : nullptr;
  const idg::Problem problem{request.samples, request.products, request.beams, request.screens};
  const CostModel model = request.cost_model();
  const idg::Plan plan = idg::make_plan(problem, request.geometry, request.extent, request.epsilon,
                                        machine_of(device, model, problem));

  const auto products = static_cast<double>(request.samples.size());
  const double table_bytes = checked_table_bytes(request, device, problem, plan);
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
          .bytes = resting + prediction_bytes + (problem.leaks() ? products : 1) * layer_bytes +
                   vulkan_transform_bytes(plan.grid) + idg::scratch_bytes,
          .resting_bytes = resting,
          .sample_work_bytes = prediction_bytes,
          .kernel_bytes = table_bytes,
          .widest_kernel = plan.side,
          .make = [=, backend = request.backend](const RunContext& context) {
            return make_idg_operators(*backend, device, problem, plan, context);
          }};
}

}  // namespace uvsplat
