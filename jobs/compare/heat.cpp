#include "jobs/compare/heat.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <map>
#include <utility>
#include <vector>

#include "compute/methods/method_choice.hpp"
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

constexpr int images_held = 2;

/// Records the plan, and throws if it cannot run.
void check_plan(Heat& heat, const OperatorRequest& request, const MethodPlan& plan, bool force) {
  heat.plan = plan.grid;
  if (!request.gridder->has_kernel && !force && plan.cost > most_direct_seconds)
    throw UsageError("without --force it does not sum " + plan.description);
  if (const std::string need = memory_shortfall(request, plan, images_held); !need.empty())
    throw ResourceError("it needs " + need);
  heat.memory_bytes = predicted_bytes(request, plan, images_held);
  heat.support = plan.widest_kernel;
  heat.w_planes = plan.w_planes;
  heat.additions = plan.taps * static_cast<double>(request.extent.count);
}

}  // namespace

void run_heat(Heat& heat, const GridderEntry& gridder, Backend& backend, Course& course,
              Rules rules, const RunContext& context) {
  const Case& setting = heat.setting;
  OperatorRequest request{&gridder, &backend, setting.geometry, setting.epsilon};
  // The direct sum is the reference for any kernel.
  if (gridder.has_kernel) request.kernel = setting.kernel;
  request.samples = {&course.samples};
  request.extent = course.extent;
  request.tables = setting.tables;
  request.benchmark = true;
  rules.method.w = setting.projects ? WMethod::projection : WMethod::stacking;
  check_plan(heat, request, choose_method(request, rules.method), rules.force);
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
    std::unique_ptr<MeasurementOperator> measurement;
    // It plans again, so that this is timed too.
    const auto make = [&] { measurement = choose_method(request, rules.method).make(timed); };
    const double making = watch.time(make)[""].clock;
    // Making an operator ends with what reloading does.
    const double loading =
        std::min(watch.time([&] { measurement->reload(timed); })[""].clock, making);
    auto adjoint = watch.time([&] { measurement->adjoint(Values::data(), *dirty, timed); });
    Values predicted;
    auto forward = watch.time([&] { predicted = measurement->forward(*model, timed); });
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
        sparse_prediction_error(predicted.download(course.samples), host_model, course.samples);
  }
  for (std::size_t stage = 0; stage < heat.times.size(); ++stage)
    heat.times[stage] = summarise(laps, stage);
}

}  // namespace uvsplat::compare
