#include "jobs/check/device_check.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "compute/speeds/kept_speeds.hpp"
#include "engine/core/error.hpp"
#include "engine/core/system.hpp"
#include "jobs/report/stage_log.hpp"

namespace uvsplat::check {
namespace {

constexpr auto gridder_cases = std::to_array<OperatorCase>({
    {"mild w", {128, 96, 1 << 15, 0.05}},
    {"strong w", {96, 128, 1 << 13, 4}, 1e-5},
});
constexpr OperatorCase products_case{
    "four products", {96, 96, 1 << 13, 0.05}, 1e-4, WMethod::stacking, 4};
/// What the gridders share is checked through the first that runs.
constexpr auto shared_cases = std::to_array<OperatorCase>({
    {"long rows", {6000, 32, 1 << 11}},
    {"long columns", {32, 1500, 1 << 11}},
    {"projection", {64, 64, 1 << 12, 0.1}, 1e-3, WMethod::projection},
    {"idg", {128, 128, 1 << 12, 0.3}, 1e-3, WMethod::idg},
});
/// After this, only the gridders that `auto` may take still race.
constexpr double max_racing_seconds = 35;

class DeviceCheck {
 public:
  DeviceCheck(const gpu::DeviceOptions& options, const RunContext& context,
              const Listener& listener)
      : context_(context.observed_by(clock_)), listener_(listener) {
    report_.device = gpu::choose_device(gpu::list_devices(), options.selector);
    report_.options = options;
    report_.processor = processor_name();
    report_.cores = usable_cores();
  }

  Report run() {
    for (const GridderEntry& gridder : gridders()) {
      if (!gridder.has_kernel) continue;
      for (const OperatorCase& setting : gridder_cases) check_gridder(gridder, setting);
      if (gridder.make_shared_operator) check_gridder(gridder, products_case);
    }
    check_shared();
    backends_.clear();
    for (const bool repeatable : {true, false}) {
      for (const GridderEntry& gridder : gridders()) {
        if (gridder.has_kernel && !gridder.uses_opengl && gridder.repeatable == repeatable)
          race(gridder);
      }
    }
    keep_speeds();
    report_.finished = true;
    return report_;
  }

 private:
  std::string obstacle_of(const GridderEntry& gridder) const {
    return gridder.uses_vulkan() ? gridder.obstacle(report_.device) : "";
  }

  /// The Vulkan gridders share one, and so its pipelines.
  Backend& backend_of(const GridderEntry& gridder) {
    auto& backend = backends_[gridder.uses_vulkan() ? "" : gridder.name];
    if (!backend) backend = gridder.start(report_.options);
    return *backend;
  }

  void record(std::string_view check, std::string_view gridder,
              const std::function<void(Result&)>& work) {
    context_.check_stop();
    Result& result = report_.results.emplace_back();
    std::tie(result.check, result.gridder) = std::tie(check, gridder);
    listener_(report_);
    const double start = clock_.elapsed_seconds();
    try {
      work(result);
      const bool right = std::ranges::all_of(result.errors, &Error::passes);
      result.status = !result.message.empty() ? Status::skipped
                      : right                 ? Status::passed
                                              : Status::failed;
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      result.status = Status::failed;
      result.message = error.what();
      backends_.clear();  // A device that is lost stays so, but a new one may work.
    }
    result.seconds = clock_.elapsed_seconds() - start;
    listener_(report_);
  }

  void check_gridder(const GridderEntry& gridder, const OperatorCase& setting) {
    record(setting.name, gridder.name, [&](Result& result) {
      result.message = obstacle_of(gridder);
      if (gridder.uses_opengl && !backends_[gridder.name])
        result.message = why_unavailable(gridder, report_.options);
      if (result.message.empty())
        result.errors = check_operator(gridder, backend_of(gridder), setting, context_);
    });
  }

  void check_shared() {
    // `atomic` runs on any device.
    const GridderEntry& gridder = *std::ranges::find_if(gridders(), [&](const GridderEntry& one) {
      return one.uses_vulkan() && obstacle_of(one).empty();
    });
    const auto check = [&](std::string_view name, const std::function<Errors(Backend&)>& work) {
      record(name, "", [&](Result& result) { result.errors = work(backend_of(gridder)); });
    };
    for (const OperatorCase& setting : shared_cases) {
      check(setting.name,
            [&](Backend& backend) { return check_operator(gridder, backend, setting, context_); });
    }
    check("statistics", check_statistics);
    for (const DeconvolverEntry& deconvolver : deconvolvers()) {
      for (const bool multiscale : {false, true}) {
        check(fmt::format("{}{}", deconvolver.name, multiscale ? ", multi-scale" : ""),
              [&](Backend& backend) {
                return check_deconvolver(deconvolver, multiscale, backend, context_);
              });
      }
    }
  }

  void race(const GridderEntry& gridder) {
    record("race", gridder.name, [&](Result& result) {
      result.message = obstacle_of(gridder);
      if (!gridder.repeatable && clock_.elapsed_seconds() > max_racing_seconds)
        result.message = "the time is up";
      if (result.message.empty()) result.speed = measure_speed(gridder, report_.options, context_);
    });
  }

  void keep_speeds() {
    Speeds speeds;
    for (const Result& timed : report_.results) {
      const auto rules_it_out = [&](const Result& other) {
        return other.status == Status::failed && timed.gridder != "cpu" &&
               (other.gridder == timed.gridder || other.gridder.empty());
      };
      if (timed.speed && std::ranges::none_of(report_.results, rules_it_out))
        speeds.emplace(timed.gridder, *timed.speed);
    }
    report_.speeds_kept =
        speeds.contains("cpu") && KeptSpeeds(report_.device, report_.options).write(speeds);
  }

  StageLog clock_;
  RunContext context_;
  const Listener& listener_;
  Report report_;
  std::map<std::string_view, std::unique_ptr<Backend>> backends_;
};

}  // namespace

std::string_view name_of(Status status) {
  constexpr std::array names{"running", "passed", "failed", "skipped"};
  return names.at(static_cast<int>(status));
}

int Report::count(Status status) const {
  return static_cast<int>(std::ranges::count(results, status, &Result::status));
}

Report check_device(const gpu::DeviceOptions& options, const RunContext& context,
                    const Listener& listener) {
  return DeviceCheck(options, context, listener).run();
}

}  // namespace uvsplat::check
