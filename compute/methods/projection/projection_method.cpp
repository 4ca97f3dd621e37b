#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include <fmt/core.h>

#include "compute/cpu/cpu_transform.hpp"
#include "compute/methods/projection/convolvers.hpp"
#include "compute/methods/projection/projection_gridder.hpp"
#include "compute/methods/stacking/w_stacking.hpp"
#include "compute/probe/probe.hpp"
#include "compute/vulkan/fourier/vulkan_transform.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

using namespace projection;

struct Projector {
  std::string_view gridder;
  std::optional<Strategy> strategy;  ///< None on the processor.
};

constexpr auto projectors = std::to_array<Projector>({{"raster", Strategy::raster},
                                                      {"atomic", Strategy::atomic},
                                                      {"romein", Strategy::romein},
                                                      {"gather", Strategy::gather},
                                                      {"cpu", std::nullopt}});

std::optional<Strategy> strategy_of(const GridderEntry& gridder) {
  std::string names;
  for (const Projector& projector : projectors) {
    if (projector.gridder == gridder.name) return projector.strategy;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", projector.gridder);
  }
  throw UsageError(fmt::format(
      "the {} gridder takes no projection kernels; choose --gridder from {}", gridder.name, names));
}

/// |w| of a few hundred samples, spread evenly over the rows and channels.
std::vector<double> typical_w(const OperatorRequest& request) {
  // No whole number, so that the steps seldom keep to one channel or baseline.
  constexpr double wanted = 511.62;
  const SampleSet& samples = *request.samples.front();
  const double all = request.stored_size().samples;
  std::vector<double> found;
  double next = 0;
  for (const SampleChunk& chunk : samples) {
    for (; next < static_cast<double>(chunk.size()); next += std::max(all / wanted, 1.0)) {
      const auto index = static_cast<std::size_t>(next);
      if (chunk.weight[index] == 0) continue;
      found.push_back(std::abs(chunk.uvw_m[index / chunk.channels()].w) *
                      chunk.frequency_hz[index % chunk.channels()] / light_speed_m_s);
    }
    next -= static_cast<double>(chunk.size());
  }
  if (found.empty()) found.push_back((request.extent.min_w + request.extent.max_w) / 2);
  return found;
}

std::string describe(const PricedPlan& priced) {
  const ProjectionPlan& plan = priced.plan;
  const int narrowest = plan.fixed_width > 0 ? plan.fixed_width : plan.grid.kernel.support;
  const int planes = std::max(plan.planes(), plan.grid.planes.count());
  return fmt::format(
      "kernels of {}{} cells, {} look-up, oversampling {}, {} of tables, {} x {} cells, {}",
      narrowest < plan.widest ? "up to " : "", plan.widest, name_of(plan.grid.lookup),
      plan.grid.oversampling, format_bytes(priced.kernel_bytes), plan.grid.grid_width,
      plan.grid.grid_height, counted(planes, "w-plane"));
}

std::unique_ptr<MeasurementOperator> make_projection(const ProjectionPlan& plan,
                                                     const OperatorRequest& request,
                                                     const RunContext& context) {
  const std::optional<Strategy> strategy = strategy_of(*request.gridder);
  gpu::Device* device = request.backend->gpu_device();
  const ImagingPlan grid = widened(plan);
  return take_turns(request.samples.size(), [&](std::size_t product) {
    auto convolver =
        strategy ? make_device_convolver(*device, plan, *strategy) : make_cpu_convolver(plan);
    return make_w_stacking(
        grid.planes.count(),
        make_projection_gridder(plan, request, product, std::move(convolver), context),
        strategy ? make_vulkan_transform(*device, grid) : cpu::make_transform<float>(grid));
  });
}

MethodPlan plan_method(const OperatorRequest& request, bool stacked) {
  const std::optional<Strategy> strategy = strategy_of(*request.gridder);
  if (request.screens) throw UsageError("projection kernels cannot apply the screens of --aterms");
  ProjectionRequest wanted{request, stacked, typical_w(request), 0, request.beam_reach()};
  for (const auto& beams : request.beams)
    wanted.patterns = std::max(wanted.patterns, beams->count());
  const PricedPlan priced = plan_kernels(
      wanted, request.cost_model(),
      strategy ? device_convolver_model(request.backend->gpu_device()->info(), *strategy)
               : cpu_convolver_model());
  const ImagingPlan grid = widened(priced.plan);
  // A place, an origin and a prediction; a device has its own copy of the places.
  const double resting = (strategy ? 52 : 36) * static_cast<double>(request.extent.count) +
                         sizeof(Complex) * request.stored_size().samples;
  // Sorting takes as much again, and making a set of kernels or filling a canvas some more.
  const double working = resting + (32 << 20) +
                         sizeof(Complex) * grid.span_u() * (grid.span_v() + grid.geometry.height) +
                         sizeof(float) * static_cast<double>(grid.geometry.pixels());
  const double all_resting = resting * static_cast<double>(request.samples.size());
  return {.grid = priced.plan.grid,
          .description = describe(priced),
          .cost = priced.cost,
          .setup_cost = priced.setup_cost,
          .bytes = all_resting + working + priced.kernel_bytes,
          .resting_bytes = all_resting,
          .sample_work_bytes = resting,
          .kernel_bytes = priced.kernel_bytes,
          .widest_kernel = priced.plan.widest,
          .taps = priced.mean_taps,
          .w_planes = priced.plan.planes(),
          .make = [request, plan = priced.plan](const RunContext& context) {
            return make_probed(request, plan.grid, std::bind_front(make_projection, plan), context);
          }};
}

}  // namespace

bool can_project(const GridderEntry& gridder) {
  return std::ranges::count(projectors, gridder.name, &Projector::gridder) > 0;
}

MethodPlan plan_projection(const OperatorRequest& request) {
  return plan_method(request, false);
}

MethodPlan plan_stacked_a_projection(const OperatorRequest& request) {
  return plan_method(request, true);
}

}  // namespace uvsplat
