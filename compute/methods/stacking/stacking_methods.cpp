// The methods that are built on each gridder's own w-stacking.

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "compute/cpu/tiles.hpp"
#include "compute/methods/beams_in_image.hpp"
#include "compute/methods/method_plan.hpp"
#include "compute/methods/snapshots/snapshots.hpp"
#include "compute/methods/stacking/enlargement.hpp"
#include "compute/methods/towers/tower_layout.hpp"
#include "compute/methods/towers/tower_operator.hpp"
#include "compute/probe/probe.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/core/text.hpp"
#include "engine/ops/kernels/sample_order.hpp"

namespace uvsplat {
namespace {

/// Nanoseconds on the host: to copy a sample out and sort it, and to apply a pattern to a pixel.
constexpr double regrouping_ns = 25;
constexpr double pattern_pixel_ns = 9;

/// The most that the operator of one product holds while it rests, by its cost model.
double resting_bytes(const ImagingPlan& plan, const CostModel& model) {
  return model.bytes(plan) - model.bytes(without_samples(plan));
}

/// What one product's operator holds for its samples at rest, and what more while it sorts them.
std::pair<double, double> bytes_for_samples(const OperatorRequest& request, const ImagingPlan& plan,
                                            const CostModel& model) {
  const double modelled = resting_bytes(plan, model);
  const GridderEntry& gridder = *request.gridder;
  if (gridder.uses_device() || request.samples.empty()) return {modelled, 0};
  // The host's cost models count the kept samples themselves, and know nothing of rows or flags.
  const auto kept = static_cast<double>(std::max<std::uint64_t>(plan.extent.count, 1));
  const double prediction =
      std::max(modelled / kept - stored_sample_bytes, 0.0) * request.stored_size().samples;
  if (!gridder.has_kernel) return {prediction, 0};
  const double runs =
      sizeof(ChannelRun) * estimate_runs(*request.samples.front(), {plan, cpu::tile_cells, 1});
  // Sorting takes a second copy of the runs, and ends before any prediction.
  return {prediction + runs, std::max(runs - prediction, 0.0)};
}

/// With an enlargement, the plan is for its coarse image.
std::unique_ptr<MeasurementOperator> make_stack(const OperatorRequest& request,
                                                const ImagingPlan& plan,
                                                const std::optional<Enlargement>& enlargement,
                                                const RunContext& context) {
  const auto make_plain = [plan](const OperatorRequest& on, const RunContext& own_context) {
    if (on.samples.size() > 1 && on.gridder->make_shared_operator)
      return on.gridder->make_shared_operator(*on.backend, plan, on.samples, own_context);
    return take_turns(on.samples.size(), [&](std::size_t product) {
      return on.gridder->make_operator(*on.backend, plan, *on.samples[product], own_context);
    });
  };
  const auto make = [=](const OperatorRequest& on, const RunContext& own_context) {
    if (!enlargement) return make_plain(on, own_context);
    return make_enlarging(*on.backend, *enlargement, make_plain(on, own_context));
  };
  return make_probed(request, plan, make, context);
}

MethodPlan stack(const OperatorRequest& request, ImagingPlan plan) {
  plan.n_table = request.n_table;
  const CostModel model = request.cost_model();
  const auto products = static_cast<double>(request.samples.size());
  const auto [resting, sorting] = bytes_for_samples(request, plan, model);
  const double taps = plan.kernel.support * plan.kernel.support * plan.planes.touched;
  return {.grid = plan,
          .description = describe(*request.gridder, plan),
          .cost = model.cost(plan),
          .bytes = model.bytes(plan) - resting_bytes(plan, model) + products * resting + sorting,
          .resting_bytes = products * resting,
          .sample_work_bytes = sorting,
          .widest_kernel = plan.kernel.support,
          .taps = request.gridder->has_kernel ? taps : 0,
          .w_planes = plan.planes.count(),
          .sample_cost = model.cost(plan) - model.cost(without_samples(plan)),
          .make = std::bind_front(make_stack, request, plan, std::nullopt)};
}

MethodPlan stack_and_enlarge(const OperatorRequest& request, const Enlargement& enlargement) {
  ImagingPlan plan =
      make_plan(enlargement.coarse, request.extent, request.epsilon, request.cost_model());
  plan.predicted_error += enlargement.error;
  MethodPlan method = stack(request, plan);
  Backend& backend = *request.backend;
  const double multiplication_ns = !backend.gpu_device()   ? 0.2
                                   : backend.is_software() ? 0.8
                                                           : 0.003;
  method.description +=
      fmt::format(", enlarged from {} x {} pixels", plan.geometry.width, plan.geometry.height);
  method.cost += multiplication_ns * enlargement.multiplications() + 1e5;
  method.bytes += enlargement.bytes(static_cast<int>(request.samples.size()));
  method.stack = Stack::enlarged;
  method.make = std::bind_front(make_stack, request, plan, enlargement);
  return method;
}

MethodPlan stack_in_towers(const OperatorRequest& request, const cpu::TowerPlan& plan) {
  const auto products = static_cast<double>(request.samples.size());
  const double stretches =
      request.samples.empty() ? 0 : cpu::estimate_stretches(plan, *request.samples.front());
  const double prediction = sizeof(Complex) * request.stored_size().samples;
  const double resting = products * (prediction + sizeof(cpu::Stretch) * stretches);
  // Sorting takes a second list, and ends before any prediction.
  const double sorting = std::max(2 * sizeof(cpu::Stretch) * stretches - prediction, 0.0);
  const int support = plan.grid.kernel.support;
  return {.grid = plan.grid,
          .description = describe(plan),
          .cost = plan.cost,
          .bytes = plan.bytes + resting + sorting,
          .resting_bytes = resting,
          .sample_work_bytes = sorting,
          .widest_kernel = support,
          .w_planes = plan.grid.planes.count(),
          .stack = Stack::towers,
          .sample_cost = plan.sample_cost,
          .make = [plan, samples = request.samples](const RunContext& context) {
            return take_turns(samples.size(), [&](std::size_t product) {
              return cpu::make_tower_operator(plan, *samples[product], context);
            });
          }};
}

void require_grid(const OperatorRequest& request) {
  if (request.gridder->has_kernel) return;
  throw UsageError(fmt::format("the {} gridder sums every w exactly; leave out --w-method",
                               request.gridder->name));
}

/// The relative error in the response to a source where n − 1 is `n`.
double error_without_w(const SampleSet& samples, double n) {
  std::vector<double> sums(samples.size());
  parallel_for(samples.size(), [&](std::size_t c) {
    for_each_sample(samples[c], [&](std::size_t i, const Uvw& uvw) {
      sums[c] += samples[c].weight[i] * std::pow(2.0 * phasor(uvw.w * n / 2).imag(), 2);
    });
  });
  return std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0) / total_weight(samples));
}

/// The predictions, and the lists of each group's rows.
double grouped_resting_bytes(const OperatorRequest& request) {
  return static_cast<double>(request.samples.size()) * request.stored_size().samples *
         (sizeof(Complex) + sizeof(std::uint32_t));
}

/// A group's copy of its samples and of their prediction, and the runs that its rows are sorted as.
double group_copy_bytes(double rows, double samples) {
  return rows * (sizeof(Uvw) + 16 + 2 * sizeof(ChannelRun)) +
         samples * (stored_sample_bytes + sizeof(Complex));
}

}  // namespace

MethodPlan plan_stacking(const OperatorRequest& request) {
  const GridderEntry& gridder = *request.gridder;
  MethodPlan best = stack(request, plan_for(gridder, request.geometry, request.extent,
                                            request.epsilon, request.cost_model(), request.kernel));
  // A race between gridders keeps to whole planes, which they all have.
  if (!gridder.has_kernel || request.benchmark || request.kernel != KernelRequest() ||
      !request.n_table.empty())
    return best;
  if (!gridder.uses_device()) {
    const auto towers = cpu::make_tower_plan(request.geometry, request.extent, request.epsilon);
    // Each thread's towers may outweigh a small image's planes.
    const bool fits =
        towers && towers->bytes <= std::max(request.max_fixed_bytes, best.fixed_bytes());
    return fits && towers->cost < best.cost ? stack_in_towers(request, *towers) : best;
  }
  // The planner leaves this much of the epsilon unspent.
  const double spare_error = 0.15 * request.epsilon;
  for (const Enlargement& enlargement :
       enlargements(request.geometry, request.extent, spare_error)) {
    MethodPlan method = stack_and_enlarge(request, enlargement);
    if (method.cost < 0.9 * best.cost) best = std::move(method);
  }
  return best;
}

MethodPlan plan_without_w(const OperatorRequest& request) {
  require_grid(request);
  SampleExtent flat = request.extent;
  flat.min_w = flat.max_w = 0;
  ImagingPlan plan =
      make_plan(request.geometry, flat, request.epsilon, request.cost_model(), request.kernel);
  const double corner_n = 2 * std::exchange(plan.planes.n_centre, 0);
  MethodPlan method = stack(request, plan);
  method.grid.by_hand = true;
  method.grid.predicted_error =
      std::hypot(plan.predicted_error, error_without_w(*request.samples.front(), corner_n));
  return method;
}

MethodPlan plan_snapshots(const OperatorRequest& request) {
  require_grid(request);
  const CostModel model = request.cost_model();
  const SnapshotPlan plan =
      make_snapshot_plan(request.geometry, *request.samples.front(), request.extent,
                         request.epsilon, model, request.kernel);
  const std::size_t count = plan.snapshots.size();
  const auto pixels =
      static_cast<double>(request.geometry.pixels() + plan.canvas.geometry.pixels());
  const auto [rows, stored] = request.stored_size();
  const double group_bytes =
      (group_copy_bytes(rows, stored) + stored_sample_bytes * stored) / static_cast<double>(count);
  MethodPlan method{.grid = plan.canvas,
                    .description = fmt::format("{} of up to {} terms, support {}, {} x {} cells",
                                               counted(count, "w-snapshot"), plan.max_terms,
                                               plan.canvas.kernel.support, plan.canvas.grid_width,
                                               plan.canvas.grid_height),
                    .cost = plan.cost,
                    .bytes = grouped_resting_bytes(request) + model.bytes(plan.canvas) +
                             2 * sizeof(float) * pixels + group_bytes,
                    .resting_bytes = grouped_resting_bytes(request),
                    .sample_work_bytes = group_bytes + resting_bytes(plan.canvas, model),
                    .widest_kernel = plan.canvas.kernel.support};
  method.grid.predicted_error = plan.predicted_error;
  method.make = [request, plan](const RunContext& /*context*/) {
    const auto factory = [request, canvas = plan.canvas](const SampleSet& samples,
                                                         const RunContext& context) {
      ImagingPlan own = canvas;
      own.extent.count = measure_extent(samples).count;
      OperatorRequest group = request;
      group.samples = {&samples};
      return make_stack(group, own, {}, context);
    };
    return take_turns(request.samples.size(), [&](std::size_t product) {
      return make_snapshots(*request.backend, *request.samples[product], plan, factory);
    });
  };
  return method;
}

MethodPlan plan_beams_in_image(const OperatorRequest& request,
                               MethodPlan (*plan)(const OperatorRequest&)) {
  const std::vector<double> weights =
      weights_by_pattern(*request.samples.front(), *request.beams.front());
  const auto patterns = std::ranges::count_if(weights, [](double weight) { return weight > 0; });
  OperatorRequest part = request;
  part.beams.clear();
  part.samples.resize(1);
  part.extent.count = request.extent.count / patterns + 1;
  MethodPlan method = plan(part);
  const auto pixels = static_cast<double>(request.geometry.pixels());
  method.description += fmt::format(", for each of {}", counted(patterns, "beam"));
  method.cost = static_cast<double>(patterns) * (method.cost + pattern_pixel_ns * pixels) +
                regrouping_ns * static_cast<double>(request.extent.count);
  // One group is at work at a time, and the heaviest is taken for the largest.
  const auto [rows, stored] = request.stored_size();
  const double share = std::ranges::max(weights) / std::reduce(weights.begin(), weights.end());
  const double fixed = method.fixed_bytes() + 3 * sizeof(float) * pixels;
  method.sample_work_bytes = group_copy_bytes(std::min(rows, share * stored), share * stored) +
                             share * std::max(method.bytes - method.fixed_bytes(),
                                              static_cast<double>(patterns) *
                                                  resting_bytes(method.grid, part.cost_model()));
  method.resting_bytes = grouped_resting_bytes(request);
  method.bytes = fixed + method.resting_bytes + method.sample_work_bytes;
  method.make = [request, part, plan](const RunContext& /*context*/) {
    const auto factory = [part, plan](const SampleSet& samples, const RunContext& context) {
      OperatorRequest own = part;
      own.samples = {&samples};
      own.extent = measure_extent(samples);
      return plan(own).make(context);
    };
    return take_turns(request.samples.size(), [&](std::size_t product) {
      return make_beams_in_image(*request.backend, *request.samples[product],
                                 request.beams[product], factory);
    });
  };
  return method;
}

}  // namespace uvsplat
