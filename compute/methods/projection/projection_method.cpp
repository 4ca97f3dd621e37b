#include "compute/methods/projection/projection_method.hpp"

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
#include "compute/vulkan/vulkan_backend.hpp"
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

gpu::Device& device_of(const OperatorRequest& request) {
  return dynamic_cast<VulkanBackend&>(*request.backend).device();
}

/// |w| of a few hundred samples, spread evenly over the rows and channels.
std::vector<double> typical_w(const OperatorRequest& request) {
  // No whole number, so that the steps seldom keep to one channel or baseline.
  constexpr double wanted = 511.62;
  const SampleSet& samples = *request.samples.front();
  double all = 0;
  for (const SampleChunk& chunk : samples) all += static_cast<double>(chunk.size());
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

ProjectionRequest kernels_for(const OperatorRequest& request) {
  ProjectionRequest wanted{.geometry = request.geometry,
                           .extent = request.extent,
                           .epsilon = request.epsilon,
                           .kernel = request.kernel,
                           .cache_bytes = request.kernel_memory_bytes,
                           .keeps_cache = request.samples.size() == 1,
                           .typical_w = typical_w(request)};
  for (const auto& beams : request.beams) {
    wanted.patterns = std::max(wanted.patterns, beams->count());
    for (int i = 0; i < beams->count(); ++i)
      wanted.reach_wavelengths = std::max(wanted.reach_wavelengths, beams->reach_wavelengths(i));
  }
  return wanted;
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

std::unique_ptr<ProductOperators> make_operators(const OperatorRequest& request,
                                                 const ProjectionPlan& plan,
                                                 std::optional<Strategy> strategy, bool fill_cache,
                                                 const RunContext& context) {
  const ImagingPlan grid = widened(plan);
  std::vector<std::unique_ptr<MeasurementOperator>> operators;
  for (std::size_t i = 0; i < request.samples.size(); ++i) {
    GridderParts parts{strategy ? make_device_convolver(device_of(request), plan, *strategy)
                                : make_cpu_convolver(plan),
                       request.beams.empty() ? nullptr : request.beams[i], fill_cache};
    operators.push_back(make_w_stacking(
        grid.planes.count(),
        make_projection_gridder(plan, *request.samples[i], std::move(parts), context),
        strategy ? make_vulkan_transform(device_of(request), grid)
                 : cpu::make_transform<float>(grid)));
  }
  return take_turns(std::move(operators));
}

/// A race measures its gridders' errors itself, and so needs no probe.
std::unique_ptr<ProductOperators> make_probed_operators(const OperatorRequest& request,
                                                        const ProjectionPlan& plan, bool racing,
                                                        const RunContext& context) {
  const std::optional<Strategy> strategy = strategy_of(*request.gridder);
  auto operators = make_operators(request, plan, strategy, racing, context);
  if (!strategy || racing) return operators;
  return with_probe(std::move(operators), {.backend = request.backend,
                                           .promised_error = plan.grid.promised_error(),
                                           .samples = request.samples,
                                           .make_twin = std::bind_front(make_operators, request,
                                                                        plan, std::nullopt, false),
                                           .beams = request.beams});
}

RacePlan plan_method(const OperatorRequest& request, const ProjectionRequest& wanted, bool racing) {
  const std::optional<Strategy> strategy = strategy_of(*request.gridder);
  if (request.screens) throw UsageError("projection kernels cannot apply the screens of --aterms");
  const PricedPlan priced =
      plan_kernels(wanted, request.cost_model(),
                   strategy ? device_convolver_model(device_of(request).info(), *strategy)
                            : cpu_convolver_model());
  const ImagingPlan grid = widened(priced.plan);
  // A place, an origin and a prediction; a device has its own copy of the places.
  const double resting = (strategy ? 60 : 44) * static_cast<double>(request.extent.count);
  // Sorting takes as much again, and making a set of kernels or filling a canvas some more.
  const double working = resting + (32 << 20) +
                         sizeof(Complex) * grid.span_u() * (grid.span_v() + grid.geometry.height) +
                         sizeof(float) * static_cast<double>(grid.geometry.pixels());
  const double all_resting = resting * static_cast<double>(request.samples.size());
  return {{.grid = priced.plan.grid,
           .description = describe(priced),
           .cost = priced.cost,
           .setup_cost = priced.setup_cost,
           .bytes = all_resting + working + priced.kernel_bytes,
           .resting_bytes = all_resting,
           .sample_work_bytes = resting,
           .kernel_bytes = priced.kernel_bytes,
           .widest_kernel = priced.plan.widest,
           .make =
               [request, plan = priced.plan, racing](const RunContext& context) {
                 return make_probed_operators(request, plan, racing, context);
               }},
          priced.mean_taps,
          priced.plan.planes()};
}

}  // namespace

bool can_project(const GridderEntry& gridder) {
  return std::ranges::count(projectors, gridder.name, &Projector::gridder) > 0;
}

MethodPlan plan_projection(const OperatorRequest& request) {
  return plan_method(request, kernels_for(request), false).method;
}

MethodPlan plan_stacked_a_projection(const OperatorRequest& request) {
  ProjectionRequest wanted = kernels_for(request);
  wanted.stacked = true;
  return plan_method(request, wanted, false).method;
}

RacePlan plan_projection_race(const OperatorRequest& request, FixedTables fixed) {
  ProjectionRequest wanted = kernels_for(request);
  wanted.fixed = fixed;
  return plan_method(request, wanted, true);
}

}  // namespace uvsplat
