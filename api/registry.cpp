#include "api/registry.hpp"

#include <array>

#include <fmt/core.h>

#include "compute/clean/clark.hpp"
#include "compute/clean/hogbom.hpp"
#include "compute/fourier/vulkan_transform.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/ops/w_stacking.hpp"
#include "engine/raster/raster_gridder.hpp"

namespace uvsplat {
namespace {

constexpr double least_float_epsilon = 1e-5;

VulkanBackend& vulkan(Backend& backend) {
  return dynamic_cast<VulkanBackend&>(backend);
}

std::unique_ptr<Backend> make_vulkan_backend(const GridderEntry& gridder,
                                             const gpu::DeviceOptions& options) {
  auto backend = std::make_unique<VulkanBackend>(options);
  const std::string obstacle = gridder.obstacle(backend->device().info());
  if (!obstacle.empty()) {
    throw ResourceError(fmt::format(
        "the {} gridder cannot run on {}, as {}; choose another device with --device (see "
        "'uvsplat devices')",
        gridder.name, backend->device_name(), obstacle));
  }
  return backend;
}

template <auto cost, auto bytes>
CostModel vulkan_cost_model(Backend& backend) {
  const gpu::DeviceInfo device = vulkan(backend).device().info();
  return {.least_epsilon = least_float_epsilon,
          .rounding_error = 1.5e-7,
          .lookup_error = 1e-6,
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
  gpu::Device& device = vulkan(backend).device();
  return make_w_stacking(plan.planes.count(), make_gridder(device, plan, samples, context),
                         make_vulkan_transform(device, plan));
}

template <auto make>
std::unique_ptr<Deconvolver> on_vulkan(Backend& backend) {
  return make(vulkan(backend));
}

constexpr auto gridder_entries = std::to_array<GridderEntry>({
    {"raster", "point sprites, blended by the graphics pipeline", least_float_epsilon,
     raster_obstacle, make_vulkan_backend, vulkan_cost_model<raster_cost, raster_bytes>,
     stack_on_vulkan<make_raster_gridder>},
});

constexpr auto deconvolver_entries = std::to_array<DeconvolverEntry>({
    {"clark", "bright pixels and a patch of the PSF; fast", on_vulkan<make_clark>},
    {"hogbom", "the whole PSF for every component", on_vulkan<make_hogbom>},
});

template <class Entry>
const Entry& find(std::span<const Entry> entries, std::string_view name, std::string_view kind) {
  std::string names;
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
  return find(gridders(), name, "gridder");
}

const DeconvolverEntry& find_deconvolver(std::string_view name) {
  return find(deconvolvers(), name, "deconvolver");
}

}  // namespace uvsplat
