#include "compute/registry.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "compute/cpu/cpu_backend.hpp"
#include "compute/cpu/cpu_operator.hpp"
#include "compute/cpu/deconvolvers.hpp"
#include "compute/cpu/minor_primitives.hpp"
#include "compute/gridders/gridders.hpp"
#include "compute/methods/direct/direct_operator.hpp"
#include "compute/methods/stacking/w_stacking.hpp"
#include "compute/opengl/gl_backend.hpp"
#include "compute/vulkan/clean/deconvolvers.hpp"
#include "compute/vulkan/clean/minor_primitives.hpp"
#include "compute/vulkan/fourier/vulkan_transform.hpp"
#include "compute/vulkan_limit.hpp"
#include "engine/clean/minor/general_clean.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/gpu/device_error.hpp"
#include "engine/raster/raster_gridder.hpp"

namespace uvsplat {
namespace {

constexpr double max_direct_seconds = 600;

std::string rough_duration(double seconds) {
  if (seconds < 1) return "under a second";
  if (seconds < 120) return fmt::format("about {:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("about {:.0f} minutes", seconds / 60);
  if (seconds < 172800) return fmt::format("about {:.0f} hours", seconds / 3600);
  return fmt::format("about {:.0f} days", seconds / 86400);
}

std::unique_ptr<Backend> make_cpu_backend(const GridderEntry& /*gridder*/,
                                          const gpu::DeviceOptions& /*options*/) {
  return std::make_unique<CpuBackend>();
}

std::unique_ptr<Backend> make_vulkan_backend(const GridderEntry& gridder,
                                             const gpu::DeviceOptions& options) {
  auto backend = std::make_unique<VulkanBackend>(options);
  const std::string obstacle = gridder.obstacle(backend->device().info());
  if (!obstacle.empty()) {
    throw DeviceError(fmt::format(
        "the {} gridder cannot run on {}, as {}; choose another --gridder, or another device with "
        "--device (see 'uvsplat devices')",
        gridder.name, backend->device_name(), obstacle));
  }
  return backend;
}

template <auto cost, auto bytes>
CostModel vulkan_cost_model(Backend& backend, double /*epsilon*/) {
  const gpu::DeviceInfo device = backend.gpu_device()->info();
  return {.min_epsilon = min_single_epsilon,
          .rounding_error = 1.5e-7,
          .lookup_error = 1e-6,
          .max_array_bytes = static_cast<double>(device.limits.allocation_bytes),
          .good_length = is_vulkan_transform_length,
          .cost =
              [=](const auto& plan) {
                return cost(device, plan) + vulkan_transform_cost(device, plan);
              },
          .bytes =
              [=](const auto& plan) { return bytes(device, plan) + vulkan_transform_bytes(plan); }};
}

template <auto make_gridder>
std::unique_ptr<MeasurementOperator> stack_on_vulkan(Backend& backend, const ImagingPlan& plan,
                                                     const SampleSet& samples,
                                                     const RunContext& context) {
  gpu::Device& device = *backend.gpu_device();
  return make_w_stacking(plan.planes.count(), make_gridder(device, plan, samples, context),
                         make_vulkan_transform(device, plan));
}

std::unique_ptr<MeasurementOperator> share_sprites(Backend& backend, const ImagingPlan& plan,
                                                   std::span<const SampleSet* const> products,
                                                   const RunContext& context) {
  gpu::Device& device = *backend.gpu_device();
  return make_w_stacking(plan.planes.count(),
                         make_shared_raster_gridder(device, plan, products, context),
                         make_vulkan_transform(device, plan), static_cast<int>(products.size()));
}

constexpr GridderEntry cpu_gridder{
    "cpu",
    "vector code on the processor's cores; needs no driver",
    cpu::min_epsilon,
    nullptr,
    make_cpu_backend,
    [](Backend&, double epsilon) { return cpu::cost_model(epsilon); },
    [](Backend&, const ImagingPlan& plan, const SampleSet& samples, const RunContext& context) {
      return cpu::make_operator(plan, samples, context);
    }};

CostModel direct_cost_model(Backend& /*backend*/, double /*epsilon*/) {
  return {.min_epsilon = min_direct_epsilon,
          .good_length = [](int) { return true; },
          .cost = direct_seconds,
          .bytes = direct_bytes};
}

template <auto on_vulkan, auto on_cpu, minor::Round round>
std::unique_ptr<Deconvolver> on_either(Backend& backend) {
  minor::PlainCycle plain = on_cpu;
  if (auto* vulkan = dynamic_cast<VulkanBackend*>(&backend))
    plain = std::bind_front(on_vulkan, std::ref(*vulkan));
  return minor::make_general_clean(backend, make_primitives(backend), round, std::move(plain));
}

constexpr bool not_repeatable = false;

constexpr auto gridder_entries = std::to_array<GridderEntry>({
    {.name = "raster",
     .description = "point sprites, blended by the graphics pipeline",
     .min_epsilon = min_single_epsilon,
     .obstacle = raster_obstacle,
     .make_backend = make_vulkan_backend,
     .cost_model = vulkan_cost_model<raster_cost, raster_bytes>,
     .make_operator = stack_on_vulkan<make_raster_gridder>,
     .make_shared_operator = share_sprites},
    {"atomic", "compute shader: scatter with atomic additions", min_single_epsilon, atomic_obstacle,
     make_vulkan_backend, vulkan_cost_model<atomic_cost, compute_gridder_bytes>,
     stack_on_vulkan<make_atomic_gridder>, not_repeatable},
    {"binned", "compute shader: scatter into tiles in shared memory", min_single_epsilon,
     team_obstacle, make_vulkan_backend, vulkan_cost_model<binned_cost, compute_gridder_bytes>,
     stack_on_vulkan<make_binned_gridder>, not_repeatable},
    {"gather", "compute shader: a thread for each cell, over sorted bins", min_single_epsilon,
     team_obstacle, make_vulkan_backend, vulkan_cost_model<gather_cost, gather_bytes>,
     stack_on_vulkan<make_gather_gridder>},
    {"romein", "compute shader: follow each baseline, and sum in registers", min_single_epsilon,
     team_obstacle, make_vulkan_backend, vulkan_cost_model<romein_cost, compute_gridder_bytes>,
     stack_on_vulkan<make_romein_gridder>, not_repeatable},
    {.name = "raster-gl",
     .description = "the same point sprites on OpenGL, with the CPU's transforms",
     .min_epsilon = min_single_epsilon,
     .make_backend = [](const GridderEntry&,
                        const gpu::DeviceOptions& options) { return make_gl_backend(options); },
     .cost_model = gl_cost_model,
     .make_operator = make_gl_operator,
     .uses_opengl = true},
    cpu_gridder,
    {.name = "direct",
     .description = "the exact Fourier sum, as a reference; slow",
     .min_epsilon = min_direct_epsilon,
     .make_backend = make_cpu_backend,
     .cost_model = direct_cost_model,
     .make_operator = [](Backend&, const ImagingPlan& plan, const SampleSet& samples,
                         const RunContext&) { return make_direct_operator(plan, samples); },
     .has_kernel = false},
});

constexpr auto deconvolver_entries = std::to_array<DeconvolverEntry>({
    {"clark", "bright pixels and a patch of the PSF; fast",
     on_either<run_clark, cpu::run_clark, minor::Round::bright_pixels>},
    {"hogbom", "the whole PSF for every component",
     on_either<run_hogbom, cpu::run_hogbom, minor::Round::one_component>},
});

template <class Entry>
const Entry& find(std::span<const Entry> entries, std::string_view name, std::string_view kind,
                  std::string names = {}) {
  for (const Entry& entry : entries) {
    if (entry.name == lower_case(name)) return entry;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", entry.name);
  }
  throw UsageError(
      fmt::format("there is no {} '{}'; choose from {}", kind, printable(name), names));
}

}  // namespace

std::span<const GridderEntry> gridders() {
  return gridder_entries;
}

std::span<const DeconvolverEntry> deconvolvers() {
  return deconvolver_entries;
}

const GridderEntry& find_gridder(std::string_view name) {
  return find(gridders(), name, "gridder", std::string(automatic_gridder));
}

const DeconvolverEntry& find_deconvolver(std::string_view name) {
  return find(deconvolvers(), name, "deconvolver");
}

double min_epsilon_of(std::string_view gridder) {
  if (lower_case(gridder) != automatic_gridder) return find_gridder(gridder).min_epsilon;
  return std::ranges::min(gridders(), {}, &GridderEntry::min_epsilon).min_epsilon;
}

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
  if (gridder.has_kernel || direct_seconds(plan) <= max_direct_seconds) return;
  throw UsageError(
      fmt::format("the {} gridder would sum {}; use a smaller --size, less data or another "
                  "--gridder, or add --force to run it anyway",
                  gridder.name, describe(gridder, plan)));
}

std::unique_ptr<minor::Primitives> make_primitives(Backend& backend) {
  auto* vulkan = dynamic_cast<VulkanBackend*>(&backend);
  return vulkan ? make_minor_primitives(*vulkan) : cpu::make_minor_primitives();
}

ImageStatistics image_statistics(const HostImage& image) {
  return host_statistics(image);
}

std::string oversized_array(const ImagingPlan& plan, const CostModel& model,
                            const Backend& backend) {
  if (dynamic_cast<const VulkanBackend*>(&backend) && !fits_vulkan(plan.geometry))
    return std::string(beyond_vulkan);
  const double largest_array = std::max(
      static_cast<double>(sizeof(float) * plan.geometry.pixels()),
      sizeof(Complex) * plan.span_u() * std::max<double>(plan.span_v(), plan.geometry.height));
  if (largest_array <= model.max_array_bytes) return {};
  return fmt::format("{} in one piece, and {} allows {}", format_bytes(largest_array),
                     backend.device_name(), format_bytes(model.max_array_bytes));
}

}  // namespace uvsplat
