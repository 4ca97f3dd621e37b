#include "jobs/compare/timing.hpp"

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
constexpr double max_direct_seconds = 5;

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
void check_plan(Timing& timing, const OperatorRequest& request, const MethodPlan& plan,
                bool force) {
  timing.plan = plan.grid;
  if (!request.gridder->has_kernel && !force && plan.cost > max_direct_seconds)
    throw UsageError("without --force it does not sum " + plan.description);
  if (const std::string need = memory_shortfall(request, plan, images_held); !need.empty())
    throw ResourceError("it needs " + need);
  timing.memory_bytes = predicted_bytes(request, plan, images_held);
  timing.support = plan.widest_kernel;
  timing.w_planes = plan.w_planes;
  timing.additions = plan.taps * static_cast<double>(request.extent.count);
}

}  // namespace

void time_gridder(Timing& timing, const GridderEntry& gridder, Backend& backend, CaseData& data,
                  TimingOptions options, const RunContext& context) {
  const Case& setting = timing.setting;
  OperatorRequest request{&gridder, &backend, setting.geometry, setting.epsilon};
  // The direct sum is the reference for any kernel.
  if (gridder.has_kernel) request.kernel = setting.kernel;
  request.samples = {&data.samples};
  request.extent = data.extent;
  request.tables = setting.tables;
  request.benchmark = true;
  options.method.w = setting.projects ? WMethod::projection : WMethod::stacking;
  check_plan(timing, request, choose_method(request, options.method), options.force);
  const HostImage host_model = test_model(setting.geometry);
  const auto model = backend.make_image(setting.geometry);
  const auto dirty = backend.make_image(setting.geometry);
  backend.upload(host_model, *model);
  Stopwatch watch(backend);
  const RunContext timed = context.observed_by(watch);
  std::vector<Lap> laps;
  HostImage first;
  timing.identical = true;
  for (int run = 0; run <= options.repeats; ++run) {
    std::unique_ptr<MeasurementOperator> measurement;
    // It plans again, so that this is timed too.
    const auto make = [&] { measurement = choose_method(request, options.method).make(timed); };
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
      timing.identical = timing.identical && backend.download(*dirty).pixels == first.pixels;
      continue;
    }
    first = backend.download(*dirty);
    if (!data.pixels) data.pixels.emplace(first, data.samples, timed);
    timing.error = data.pixels->check(first).error;
    timing.forward_error =
        sparse_prediction_error(predicted.download(data.samples), host_model, data.samples);
  }
  for (std::size_t stage = 0; stage < timing.times.size(); ++stage)
    timing.times[stage] = summarise(laps, stage);
}

}  // namespace uvsplat::compare
