#include "jobs/compare/heat.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "compute/methods/direct/direct_operator.hpp"
#include "compute/methods/method_choice.hpp"
#include "compute/methods/projection/projection_method.hpp"
#include "compute/registry.hpp"
#include "engine/core/error.hpp"
#include "engine/gpu/commands.hpp"

namespace uvsplat::compare {
namespace {

/// The direct sum sits out a case where one adjoint would take longer.
constexpr double most_direct_seconds = 5;

struct Seconds {
  double clock = 0;
  double device = 0;
};
using Lap = std::array<Seconds, stage_names.size()>;

/// Adds up an operator's stages. Each ends with the device idle, so its timestamps are all in.
class Stopwatch final : public Observer {
 public:
  explicit Stopwatch(Backend& backend) : backend_(backend) {}

  void stage_finished(std::string_view stage, double seconds) override {
    Seconds& sum = stages_[std::string(stage)];
    sum.clock += seconds;
    try {
      sum.device += device_lap();
    } catch (...) {
      // This is called from a destructor, which must not throw.
      failure_ = std::current_exception();
    }
  }

  /// The stages of `work`, and under "" all of it.
  template <class Work>
  std::map<std::string, Seconds> time(Work&& work) {
    device_lap();
    const auto start = std::chrono::steady_clock::now();
    work();
    if (failure_) std::rethrow_exception(failure_);
    device_lap();
    stages_[""].clock =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return std::exchange(stages_, {});
  }

 private:
  double device_lap() {
    if (gpu::Device* device = backend_.gpu_device()) device->commands().finish();
    const double before = std::exchange(device_seconds_, backend_.device_seconds());
    return device_seconds_ - before;
  }

  Backend& backend_;
  double device_seconds_ = 0;
  std::exception_ptr failure_;
  std::map<std::string, Seconds> stages_;
};

Spread spread_of(std::vector<double> values) {
  std::ranges::sort(values);
  return {(values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2, values.front(),
          values.back()};
}

StageTime summarise(const std::vector<Lap>& laps, std::size_t stage) {
  std::vector<double> clock;
  std::vector<double> device;
  for (const Lap& lap : laps) {
    clock.push_back(lap[stage].clock);
    device.push_back(lap[stage].device);
  }
  const bool stamped = std::ranges::min(device) > 0;
  return {spread_of(clock), stamped ? std::optional(spread_of(device)) : std::nullopt};
}

/// A source at the centre, and one as far out as the sky goes, where the errors are largest.
HostImage test_model(const ImageGeometry& geometry) {
  HostImage model(geometry);
  model.at(geometry.centre_x(), geometry.centre_y()) = 1;
  int x = 0;
  int y = 0;
  while (!geometry.on_sky(x, y)) {
    x = std::min(x + 1, geometry.centre_x());
    y = std::min(y + 1, geometry.centre_y());
  }
  model.at(x, y) += 1;
  return model;
}

constexpr int heat_images = 2;

/// Plans again and makes the operator, so that both are timed.
using Maker = std::function<std::unique_ptr<ProductOperators>(const RunContext&)>;

Maker enter_stacking(Heat& heat, const GridderEntry& gridder, Backend& backend,
                     const Course& course, const Rules& rules) {
  const Case& setting = heat.setting;
  const CostModel costs = gridder.cost_model(backend, setting.epsilon);
  // The direct sum is the reference for any kernel.
  const KernelRequest kernel = gridder.has_kernel ? setting.kernel : KernelRequest();
  const auto plan = [&, costs, kernel] {
    return plan_for(gridder, setting.geometry, course.extent, setting.epsilon, costs, kernel);
  };
  heat.plan = plan();
  if (!gridder.has_kernel && !rules.force && direct_seconds(heat.plan) > most_direct_seconds) {
    throw UsageError("without --force it does not sum " + describe(gridder, heat.plan));
  }
  if (const std::string need = memory_shortfall(heat.plan, costs, backend, heat_images);
      !need.empty()) {
    throw ResourceError("it needs " + need);
  }
  heat.memory_bytes = predicted_bytes(heat.plan, costs, heat_images);
  heat.support = heat.plan.kernel.support;
  heat.w_planes = heat.plan.planes.count();
  const double taps = heat.support * heat.support * heat.plan.planes.touched;
  if (gridder.has_kernel) heat.additions = taps * static_cast<double>(course.extent.count);
  return [&, plan](const RunContext& context) {
    return make_product_operators(gridder, backend, plan(), std::array{&course.samples}, context);
  };
}

Maker enter_projection(Heat& heat, const GridderEntry& gridder, Backend& backend,
                       const Course& course, const Rules& rules) {
  const Case& setting = heat.setting;
  const OperatorRequest request{.gridder = &gridder,
                                .backend = &backend,
                                .geometry = setting.geometry,
                                .epsilon = setting.epsilon,
                                .kernel = setting.kernel,
                                .kernel_memory_bytes = kernel_budget(rules.method, backend),
                                .samples = {&course.samples},
                                .extent = course.extent};
  const RacePlan plan = plan_projection_race(request, setting.tables);
  heat.plan = plan.method.grid;
  heat.memory_bytes = plan.method.bytes +
                      heat_images * static_cast<double>(sizeof(float) * setting.geometry.pixels());
  if (heat.memory_bytes > backend.memory_bytes()) {
    throw ResourceError(fmt::format("it needs about {} of memory, and {} has {}",
                                    format_bytes(heat.memory_bytes), backend.device_name(),
                                    format_bytes(backend.memory_bytes())));
  }
  heat.support = plan.method.widest_kernel;
  heat.w_planes = plan.w_planes;
  heat.additions = plan.mean_taps * static_cast<double>(course.extent.count);
  return [request, tables = setting.tables](const RunContext& context) {
    return plan_projection_race(request, tables).method.make(context);
  };
}

}  // namespace

void run_heat(Heat& heat, const GridderEntry& gridder, Backend& backend, Course& course,
              Rules rules, const RunContext& context) {
  const Case& setting = heat.setting;
  const Maker make =
      (setting.projects ? enter_projection : enter_stacking)(heat, gridder, backend, course, rules);
  const HostImage host_model = test_model(setting.geometry);
  const auto model = backend.make_image(setting.geometry);
  const auto dirty = backend.make_image(setting.geometry);
  backend.upload(host_model, *model);
  Stopwatch watch(backend);
  const RunContext timed = context.observed_by(watch);
  std::vector<Lap> laps;
  HostImage first;
  heat.identical = true;
  for (int run = 0; run <= rules.repeats; ++run) {
    std::unique_ptr<ProductOperators> operators;
    const double making = watch.time([&] { operators = make(timed); })[""].clock;
    MeasurementOperator* measurement = &operators->of(0);
    // Making an operator ends with what reloading does.
    const double loading =
        std::min(watch.time([&] { measurement->reload(timed); })[""].clock, making);
    auto adjoint = watch.time([&] { measurement->adjoint(Visibilities::data, *dirty, timed); });
    auto forward = watch.time([&] { measurement->forward(*model, timed); });
    // The device's timestamps would miss the CPU's share of the work.
    if (setting.kernel.bin_cap > 0 && gridder.name == "gather") adjoint["grid"].device = 0;
    if (run > 0) {
      laps.push_back({{{making - loading},
                       {loading},
                       adjoint["grid"],
                       forward["degrid"],
                       adjoint["transform"],
                       {making + adjoint[""].clock + forward[""].clock}}});
      heat.identical = heat.identical && backend.download(*dirty).pixels == first.pixels;
      continue;
    }
    first = backend.download(*dirty);
    if (!course.pixels) course.pixels.emplace(first, course.samples, timed);
    heat.error = course.pixels->check(first).error;
    heat.forward_error =
        sparse_prediction_error(measurement->prediction(), host_model, course.samples);
  }
  for (std::size_t stage = 0; stage < heat.times.size(); ++stage)
    heat.times[stage] = summarise(laps, stage);
}

}  // namespace uvsplat::compare
