#include "compute/gridder_choice.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <vector>

#include <fmt/core.h>

#include "compute/methods/method_choice.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

constexpr std::uint64_t min_probed_samples = 20'000'000;
constexpr std::size_t min_probed_pixels = std::size_t{8192} * 8192;
constexpr std::uint64_t probe_samples = 1'000'000;
constexpr int probe_side = 1024;

GridderChoice on_cpu(std::string reason) {
  const GridderEntry& gridder = find_gridder("cpu");
  return {&gridder, gridder.start({}), std::move(reason)};
}

/// Why the rasterizer is not the one to take; empty when it is.
std::string case_against_raster(const GridderEntry& raster) {
  if (!gpu::may_have_hardware()) return "this machine has no GPU";
  try {
    const std::vector<gpu::DeviceInfo> devices = gpu::list_devices();
    const gpu::DeviceInfo& device = gpu::choose_device(devices, "");
    if (device.software) return "Vulkan has only a software driver";
    const std::string obstacle = raster.obstacle(device);
    return obstacle.empty() ? "" : fmt::format("the rasterizer cannot run on {}", device.name);
  } catch (const ResourceError&) {
    return "Vulkan has no usable device";
  }
}

/// Chunks from all through the data, with u and v shrunk by `shrink`.
SampleSet probe_subset(const SampleSet& samples, std::uint64_t count, double shrink) {
  SampleSet subset;
  for (std::size_t i = 0; i < samples.size(); i += count / probe_samples + 1) {
    for (Uvw& uvw : subset.emplace_back(samples[i]).uvw_m) {
      uvw = {uvw.u / shrink, uvw.v / shrink, uvw.w};
    }
  }
  return subset;
}

/// How long one adjoint of this plan would take, scaled from a short run on part of the samples.
double probe_seconds(OperatorRequest request, const MethodPlan& method, const RunContext& context) {
  // Coarser pixels over the same field keep the w-planes, and the cost model scales the rest.
  const ImageGeometry full = request.geometry;
  const int shrink = (std::max(full.width, full.height) + probe_side - 1) / probe_side;
  const SampleSet subset = probe_subset(*request.samples.front(), request.extent.count, shrink);
  request.geometry = {std::max(full.width / shrink, 1), std::max(full.height / shrink, 1),
                      full.scale_rad * shrink};
  request.samples = {&subset};
  request.extent = measure_extent(subset);
  request.benchmark = true;
  const MethodPlan small = choose_method(request);
  const auto measurement = small.make({});
  const auto image = request.backend->make_image(request.geometry);
  // The first run compiles pipelines and touches memory, which a long job does once too.
  measurement->adjoint(Values::data(), *image, {});
  context.check_stop();
  const auto start = std::chrono::steady_clock::now();
  measurement->adjoint(Values::data(), *image, {});
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return taken.count() * method.cost / small.cost;
}

}  // namespace

GridderChoice start_gridder(std::string_view name, const gpu::DeviceOptions& device,
                            double epsilon) {
  if (lower_case(name) != automatic_gridder) {
    const GridderEntry& gridder = find_gridder(name);
    return {&gridder, gridder.start(device)};
  }
  const GridderEntry& raster = find_gridder("raster");
  if (epsilon < raster.min_epsilon) {
    return on_cpu(fmt::format("an epsilon of {:g} needs double precision", epsilon));
  }
  if (!device.selector.empty()) return {&raster, raster.start(device), "--device names a device"};
  const std::string objection = case_against_raster(raster);
  if (!objection.empty()) return on_cpu(objection);
  return {&raster, raster.start(device), "there is a hardware GPU", true};
}

bool prefers_raster(const gpu::DeviceOptions& device) {
  return !device.selector.empty() || case_against_raster(find_gridder("raster")).empty();
}

void reconsider(GridderChoice& choice, const JobOutline& job, const SampleSet& samples,
                const RunContext& context) {
  if (!choice.may_change) return;
  OperatorRequest request{choice.gridder, choice.backend.get(), job.geometry, job.epsilon,
                          job.kernel};
  request.samples = {&samples};
  request.extent = measure_extent(samples);
  if (!memory_shortfall(request, choose_method(request), job.images).empty()) {
    choice = on_cpu("the job may not fit in the GPU's memory");
    return;
  }
  if (request.extent.count < min_probed_samples && job.geometry.pixels() < min_probed_pixels)
    return;

  const StageTimer timer(context, "probe");
  GridderChoice cpu = on_cpu("");
  const gpu::DeviceInfo& device = choice.backend->gpu_device()->info();
  std::vector<const GridderEntry*> rivals{choice.gridder};
  for (const GridderEntry& gridder : gridders()) {
    const bool runs =
        gridder.uses_vulkan() ? gridder.obstacle(device).empty() : &gridder == cpu.gridder;
    if (runs && &gridder != choice.gridder) rivals.push_back(&gridder);
  }
  std::vector<double> seconds;
  for (const GridderEntry* gridder : rivals) {
    request.gridder = gridder;
    request.backend = (gridder->uses_vulkan() ? choice : cpu).backend.get();
    const MethodPlan method = choose_method(request);
    const bool fits = memory_shortfall(request, method, job.images).empty();
    seconds.push_back(fits ? probe_seconds(request, method, context)
                           : std::numeric_limits<double>::infinity());
  }
  const std::size_t winner = clear_winner(seconds);
  if (winner == 0) {
    choice.reason += ", and a probe found no gridder twice as fast";
    return;
  }
  choice.reason = fmt::format("a probe found it {:.1f} times as fast as {}",
                              seconds.front() / seconds[winner], choice.gridder->name);
  choice.gridder = rivals[winner];
  if (!choice.gridder->uses_vulkan()) choice.backend = std::move(cpu.backend);
}

std::size_t clear_winner(std::span<const double> seconds) {
  const auto fastest = std::ranges::min_element(seconds);
  return 2 * *fastest <= seconds.front() ? fastest - seconds.begin() : 0;
}

}  // namespace uvsplat
