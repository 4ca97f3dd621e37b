#include "compute/gridder_choice.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/core.h>

#include "compute/methods/method_choice.hpp"
#include "compute/probe/probe.hpp"
#include "compute/speeds/kept_speeds.hpp"
#include "engine/core/system.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

/// Loading a driver and building its pipelines take a good part of this.
constexpr double min_job_seconds = 1;
/// The estimates are rough, so a device must promise this much more speed than the CPU, and a
/// compute gridder than the rasterizer.
constexpr double min_gain_over_cpu = 1.5;
constexpr double min_gain_over_raster = 1.2;
constexpr double never = std::numeric_limits<double>::infinity();

using Gridders = std::vector<const GridderEntry*>;

GridderChoice on_cpu(std::string reason) {
  const GridderEntry& gridder = find_gridder("cpu");
  return {&gridder, gridder.start({}), std::move(reason)};
}

/// A job's plan on one gridder.
class Estimate {
 public:
  Estimate(const GridderEntry& gridder, Backend& backend, const JobOutline& job) : job_(job) {
    OperatorRequest request{&gridder, &backend, job.geometry, job.epsilon, job.kernel};
    request.extent = job.extent;
    MethodPlan method;
    try {
      method = choose_method(request);
    } catch (const std::runtime_error&) {
      return;  // Planning the job itself says what is wrong, or finds another method.
    }
    if (!memory_shortfall(request, method, job.images).empty()) return;
    const double limit = gridder.uses_device() ? job.device_bytes : job.host_bytes;
    const double memory =
        limit > 0 ? std::min(limit, backend.memory_bytes()) : backend.memory_bytes();
    const double room =
        std::min(memory - predicted_bytes(request, method, job.images), job.host_bytes);
    if (room <= 0) return;
    const CostModel model = request.cost_model();
    const double sample_bytes =
        model.bytes(method.grid) - model.bytes(without_samples(method.grid));
    parts_ = std::max(std::ceil(job.resident_operators * sample_bytes / room), 1.0);
    cost_ = cost_of_pass(method);
  }

  bool fits() const { return parts_ > 0; }

  double seconds(const Speed& speed) const {
    if (!fits()) return never;
    const double cycles = std::ceil(job_.passes / 2);
    // Samples that stream are prepared in every major cycle, and each part has its own transforms.
    const double prepared = static_cast<double>(job_.extent.count) * (parts_ > 1 ? cycles : 1);
    const double pass = cost_.samples * speed.sample_s + parts_ * cost_.grids * speed.grid_s;
    const double downloaded = cycles * static_cast<double>(job_.geometry.pixels());
    return speed.start_s + job_.operators * (prepared * speed.prepare_s + job_.passes * pass +
                                             downloaded * speed.download_s);
  }

 private:
  const JobOutline& job_;
  PassCost cost_;
  double parts_ = 0;
};

/// Before any measurement: the CPU's costs are about nanoseconds of one core.
Speed nominal_speed() {
  const double rate = 1e-9 / usable_cores();
  return {.sample_s = rate, .grid_s = rate};
}

/// Atomic additions arrive in any order, so their gridders are left out.
Gridders repeatable_on(const gpu::DeviceInfo& device) {
  Gridders found;
  for (const GridderEntry& gridder : gridders()) {
    if (gridder.uses_vulkan() && gridder.repeatable && gridder.obstacle(device).empty())
      found.push_back(&gridder);
  }
  return found;
}

Speeds measure_speeds(const gpu::DeviceInfo& info, const gpu::DeviceOptions& device,
                      const RunContext& context) {
  const StageTimer timer(context, "measure");
  context.notice(fmt::format("Timing {} against the CPU, once for all later runs", info.name));
  Speeds speeds;
  for (const GridderEntry* gridder : repeatable_on(info)) {
    try {
      speeds.emplace(gridder->name, measure_speed(*gridder, device, context));
    } catch (const WrongImage& wrong) {
      // Unlike a lack of memory, this would happen again.
      context.warning(
          fmt::format("with {}, {}; auto will not take it", gridder->name, wrong.cause()));
    }
  }
  speeds.emplace("cpu", measure_speed(find_gridder("cpu"), {}, context));
  return speeds;
}

/// Weighs one GPU against the CPU.
class Weighing {
 public:
  Weighing(const JobOutline& job, const Estimate& on_host, gpu::DeviceInfo info,
           gpu::DeviceOptions device)
      : job_(job),
        on_host_(on_host),
        info_(std::move(info)),
        device_(std::move(device)),
        candidates_(repeatable_on(info_)) {
    device_.selector = std::to_string(info_.index);
    if (job.raster_only)
      std::erase_if(candidates_, [](const auto* gridder) { return gridder->name != "raster"; });
  }

  GridderChoice choose(const RunContext& context) {
    if (candidates_.empty()) return on_cpu(fmt::format("no gridder suits {}", info_.name));
    if (!on_host_.fits()) return first_that_fits();
    const KeptSpeeds kept(info_, device_);
    if (const auto speeds = kept.read()) return quickest(*speeds);
    // The samples may hold the other half.
    if (job_.host_bytes < 2 * measuring_bytes) {
      return on_cpu(fmt::format(
          "there is too little memory to time {}; 'uvsplat devices --check' does so", info_.name));
    }
    if (KeptSpeeds::is_writable()) {
      const Speeds measured = measure_speeds(info_, device_, context);
      // Runs that start together all go by the first to finish.
      if (const auto earlier = kept.read()) return quickest(*earlier);
      if (kept.write(measured)) return quickest(measured);
    }
    return on_cpu(fmt::format(
        "the cache cannot keep a measurement of {}, so reruns could differ; --device {} takes it",
        info_.name, info_.index));
  }

 private:
  GridderChoice first_that_fits() const {
    auto backend = candidates_.front()->start(device_);
    for (const GridderEntry* gridder : candidates_) {
      if (Estimate(*gridder, *backend, job_).fits())
        return {gridder, std::move(backend), "the job may not fit in the host's memory"};
    }
    return on_cpu("the job may not fit in the GPU's memory");
  }

  GridderChoice quickest(const Speeds& speeds) {
    const Speed& cpu = speeds.at("cpu");
    const double cpu_seconds = on_host_.seconds(cpu);
    // A plan needs the device, which is not started if it would lose even at its best.
    std::erase_if(candidates_, [&](const GridderEntry* gridder) {
      const auto found = speeds.find(gridder->name);
      if (found == speeds.end()) return true;
      const Speed& own = found->second;
      const double gain =
          std::max(own.samples_per_s / cpu.samples_per_s, own.pixels_per_s / cpu.pixels_per_s);
      return min_gain_over_cpu * (own.start_s + cpu_seconds / gain) > cpu_seconds;
    });
    if (candidates_.empty())
      return on_cpu(fmt::format("as measured, {} would not be clearly quicker", info_.name));

    auto backend = candidates_.front()->start(device_);
    const GridderEntry* best = nullptr;
    double best_seconds = never;
    for (const GridderEntry* gridder : candidates_) {
      const double seconds =
          Estimate(*gridder, *backend, job_).seconds(speeds.at(std::string(gridder->name)));
      if (min_gain_over_raster * seconds < best_seconds)
        std::tie(best, best_seconds) = std::pair(gridder, seconds);
    }
    if (!best) return on_cpu("the job may not fit in the GPU's memory");
    const std::string times = fmt::format("about {:.1f} s on {}, and {:.1f} s on the CPU",
                                          best_seconds, info_.name, cpu_seconds);
    if (min_gain_over_cpu * best_seconds > cpu_seconds)
      return on_cpu("the GPU would not be clearly quicker, at " + times);
    return {best, std::move(backend), "it should take " + times};
  }

  const JobOutline& job_;
  const Estimate& on_host_;
  gpu::DeviceInfo info_;
  gpu::DeviceOptions device_;
  Gridders candidates_;
};

GridderChoice choose_by_cost(const GridderChoice& cpu, const JobOutline& job,
                             const gpu::DeviceOptions& device, const RunContext& context) {
  const Estimate on_host(*cpu.gridder, *cpu.backend, job);
  if (on_host.seconds(nominal_speed()) < min_job_seconds)
    return on_cpu("the job is too small to repay starting a GPU");
  gpu::DeviceInfo info;
  try {
    const std::vector<gpu::DeviceInfo> devices = gpu::list_devices();
    info = gpu::choose_device(
        devices, job.rank_on_host > 0 ? device_of_rank(devices, job.rank_on_host) : "");
  } catch (const ResourceError&) {
    return on_cpu("Vulkan has no usable device");
  }
  if (info.software) return on_cpu("Vulkan has only a software driver");
  GridderChoice choice = Weighing(job, on_host, info, device).choose(context);
  if (const std::string obstacle = find_gridder("raster").obstacle(info); !obstacle.empty())
    choice.reason += fmt::format("; raster cannot run on that GPU, as {}", obstacle);
  return choice;
}

}  // namespace

void GridderChoice::announce(const RunContext& context) const {
  if (fell_back) {
    context.warning(DeviceError(reason).fallback_warning());
  } else if (!reason.empty()) {
    context.notice(fmt::format("Chose --gridder {}: {}", gridder->name, reason));
  }
}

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
  if (!device.selector.empty()) {
    try {
      return {&raster, raster.start(device), "--device names a device"};
    } catch (const DeviceError& error) {
      return fall_back(error);
    }
  }
  if (!gpu::may_have_hardware()) return on_cpu("this machine has no GPU");
  GridderChoice choice = on_cpu("there is nothing that a GPU would grid sooner");
  choice.may_change = true;
  return choice;
}

GridderChoice fall_back(const DeviceError& error) {
  GridderChoice choice = on_cpu(error.cause());
  choice.fell_back = true;
  return choice;
}

SampleExtent filling_extent(const ImageGeometry& geometry, std::uint64_t samples) {
  const double reach = 0.99 * geometry.uv_limit();
  return {.count = samples, .max_u = reach, .max_v = reach, .max_uv = reach};
}

void reconsider(GridderChoice& choice, const JobOutline& job, const gpu::DeviceOptions& device,
                const RunContext& context) {
  if (!choice.may_change || job.extent.count == 0) return;
  try {
    choice = choose_by_cost(choice, job, device, context);
  } catch (const DeviceError& error) {
    choice = fall_back(error);
  }
}

std::string device_of_rank(const std::vector<gpu::DeviceInfo>& devices, int rank_on_host) {
  const gpu::DeviceInfo& best = gpu::choose_device(devices, "");
  std::vector<int> alike;
  for (const gpu::DeviceInfo& device : devices) {
    if (!device.software && device.kind == best.kind && device.obstacle.empty() &&
        device.float_blending == best.float_blending)
      alike.push_back(device.index);
  }
  return alike.size() < 2 ? "" : std::to_string(alike[rank_on_host % alike.size()]);
}

}  // namespace uvsplat
