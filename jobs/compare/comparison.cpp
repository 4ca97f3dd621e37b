#include "jobs/compare/comparison.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "compute/methods/method_plan.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "engine/sky/simulator/simulate.hpp"
#include "jobs/compare/tconvolve.hpp"
#include "jobs/image/loaded_data.hpp"

namespace uvsplat::compare {
namespace {

constexpr std::uint64_t max_swept_samples = 1'000'000;
constexpr std::size_t max_swept_pixels = std::size_t{1024} * 1024;

bool projects(const Options& options) {
  return options.imaging.method.w == WMethod::projection ||
         std::ranges::count(options.presets, tconvolve_preset) > 0;
}

struct Candidate {
  const GridderEntry* gridder;
  std::unique_ptr<Backend> backend;  ///< Null where it could not start.
  std::string obstacle;
};

class Race {
 public:
  Race(const Options& options, const RunContext& context, const CaseListener& listener)
      : options_(options),
        context_(context),
        listener_(listener),
        result_{.repeats = options.repeats} {
    find_device();
    gpu::DeviceOptions device = options.imaging.device;
    device.timestamps = true;
    for (const GridderEntry& gridder : gridders()) {
      const bool wanted = options.gridders.empty()
                              ? !projects(options) || can_project(gridder)
                              : std::ranges::count(options.gridders, gridder.name) > 0;
      if (!wanted) continue;
      Candidate& candidate = candidates_.emplace_back(Candidate{&gridder});
      try {
        candidate.backend = gridder.start(device);
        if (gridder.uses_opengl) {
          result_.opengl_device = candidate.backend->device_name();
          result_.opengl_software = candidate.backend->is_software();
        }
      } catch (const ResourceError& error) {
        candidate.obstacle = error.what();
      }
    }
  }

  bool on_hardware() const { return !result_.device.empty() && !result_.software; }
  Comparison result() { return std::move(result_); }

  void run(const std::string& name, const SampleSet& samples, const ImageGeometry& geometry) {
    const Case base{.geometry = geometry,
                    .epsilon = options_.imaging.epsilon,
                    .kernel = options_.imaging.kernel,
                    .projects = projects(options_)};
    run(name, samples, make_cases(base, sweeps_for(samples, geometry)));
  }

  void run_tconvolve() {
    run(std::string(tconvolve_preset), tconvolve_samples(on_hardware() ? 160'000 : 10'000),
        {tconvolve_case()});
  }

 private:
  void run(const std::string& name, const SampleSet& samples, const std::vector<Case>& cases) {
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const Case& setting = cases[i];
      const bool as_given = setting.row_share == 1 && setting.order == RowOrder::observed;
      const SampleSet own =
          as_given ? SampleSet() : rearranged(samples, setting.row_share, setting.order);
      CaseData data{as_given ? samples : own, measure_extent(as_given ? samples : own)};
      for (std::size_t j = 0; j < candidates_.size(); ++j) {
        context_.progress("comparing", static_cast<double>(i * candidates_.size() + j) /
                                           static_cast<double>(cases.size() * candidates_.size()));
        result_.timings.push_back(measure({name, setting}, candidates_[j], data));
      }
      if (listener_) listener_(std::span(result_.timings).last(candidates_.size()));
    }
  }

  void find_device() {
    const std::string& selector = options_.imaging.device.selector;
    try {
      const std::vector<gpu::DeviceInfo> devices = gpu::list_devices();
      const gpu::DeviceInfo& device = gpu::choose_device(devices, selector);
      std::tie(result_.device, result_.software) = std::tie(device.name, device.software);
    } catch (const ResourceError&) {
      // Each gridder that needs a device is then listed with the reason.
      if (!selector.empty()) throw;
    }
  }

  std::vector<std::string> sweeps_for(const SampleSet& samples,
                                      const ImageGeometry& geometry) const {
    if (options_.sweeps) return *options_.sweeps;
    const bool large = projects(options_) || measure_extent(samples).count > max_swept_samples ||
                       geometry.pixels() > max_swept_pixels;
    if (!large || !(result_.software || result_.opengl_software))
      return {sweep_names.begin(), sweep_names.end()};
    context_.notice(
        "Sweeping this much would take long on a software driver; --sweep all asks for it");
    return {};
  }

  Timing measure(Timing timing, const Candidate& candidate, CaseData& data) const {
    timing.gridder = candidate.gridder->name;
    timing.obstacle = candidate.obstacle;
    if (!candidate.backend) return timing;
    timing.device = candidate.backend->device_name();
    try {
      time_gridder(timing, *candidate.gridder, *candidate.backend, data,
                   {options_.repeats, options_.imaging.force, options_.imaging.method}, context_);
    } catch (const UsageError& error) {
      timing.obstacle = error.what();
    } catch (const ResourceError& error) {
      timing.obstacle = error.what();
    } catch (const std::bad_alloc&) {
      timing.obstacle = "it ran out of memory";
    }
    return timing;
  }

  const Options& options_;
  const RunContext& context_;
  const CaseListener& listener_;
  std::vector<Candidate> candidates_;
  Comparison result_;
};

void race_on(Race& race, VisibilitySource& source, const std::string& name, ImageGeometry geometry,
             const ImagingOptions& options, const RunContext& context) {
  LoadedData data = load_data(source, options.data, context);
  geometry = choose_geometry(geometry, data, context);
  fit_to_image(data, geometry, options.imaging_weights(), context);
  race.run(name, data.samples, geometry);
}

void check_tconvolve(const Options& options) {
  const ImagingOptions& imaging = options.imaging;
  if (options.presets.size() > 1 || imaging.method.w == WMethod::stacking || imaging.width != 0 ||
      imaging.scale_rad != 0 || imaging.kernel != KernelRequest() ||
      (options.sweeps && !options.sweeps->empty())) {
    throw UsageError(
        "--preset tconvolve has its own image and W-projection kernels; leave out other presets, "
        "--sweep, --size, --scale, --w-method and the kernel's options");
  }
}

}  // namespace

void validate(const Options& options) {
  ImagingOptions imaging = options.imaging;
  if (!imaging.data.inputs.empty() && !options.presets.empty()) {
    throw UsageError("--preset takes the place of data; give one or the other");
  }
  if (imaging.data.inputs.empty()) {
    if (imaging.data.selection != Selection()) {
      throw UsageError(
          "--field, --spws, --channel-range, --interval and --data-column select from a file; name "
          "one, such as 'uvsplat simulate' writes");
    }
    imaging.data.inputs = {"a preset"};
  }
  const WMethod method = imaging.method.w;
  if (method != WMethod::automatic && method != WMethod::stacking &&
      method != WMethod::projection) {
    throw UsageError("the gridders race with --w-method stacking or projection, and no other");
  }
  for (const std::string& preset : options.presets) {
    if (preset == tconvolve_preset) {
      check_tconvolve(options);
    } else {
      find_simulation_preset(preset);
    }
  }
  for (const std::string& gridder : options.gridders) {
    if (gridder == automatic_gridder)
      throw UsageError("auto is no gridder of its own; leave out --gridder to race them all");
    find_gridder(gridder);
  }
  // A request is wrong only if it suits none of the gridders.
  if (!options.gridders.empty())
    imaging.gridder = std::ranges::min(options.gridders, {}, min_epsilon_of);
  if (options.gridders.empty() || std::ranges::count(options.gridders, "gather") > 0)
    imaging.kernel.bin_cap = 0;
  validate(imaging);
  for (const std::string& sweep : options.sweeps.value_or(std::vector<std::string>())) {
    if (std::ranges::count(sweep_names, sweep) > 0) continue;
    throw UsageError(fmt::format("there is no sweep '{}'; choose from {}, or all, or none",
                                 printable(sweep), fmt::join(sweep_names, ", ")));
  }
  if (options.repeats < 1 || options.repeats > 1000)
    throw UsageError("--repeats must be from 1 to 1000");
}

Comparison run_comparison(const Options& options, const RunContext& context,
                          const CaseListener& listener) {
  validate(options);
  const ImagingOptions& imaging = options.imaging;
  const ThreadLimit threads(imaging.threads);
  const ImageGeometry wanted{imaging.width, imaging.height, imaging.scale_rad};
  if (!imaging.data.inputs.empty()) {
    const auto source = open_source(imaging.data.inputs, imaging.data.selection, context);
    Race race(options, context, listener);
    race_on(race, *source, printable(imaging.data.inputs.front().string()), wanted, imaging,
            context);
    return race.result();
  }
  Race race(options, context, listener);
  std::vector<std::string> presets = options.presets;
  if (std::erase(presets, tconvolve_preset) > 0) {
    race.run_tconvolve();
    return race.result();
  }
  // A GPU needs millions of samples to show its speed, and a software driver would take an hour.
  if (presets.empty())
    presets = race.on_hardware() ? std::vector<std::string>{"narrow", "wide"}
                                 : std::vector<std::string>{"demo"};
  for (const std::string& name : presets) {
    const SimulationPreset& preset = find_simulation_preset(name);
    ImageGeometry geometry = wanted;
    if (geometry.width == 0) geometry.width = geometry.height = preset.image_size;
    if (geometry.scale_rad == 0) geometry.scale_rad = preset.image_scale_rad;
    race_on(race, *open_simulation({.preset = name}, context), std::string(preset.name), geometry,
            imaging, context);
  }
  return race.result();
}

Comparison run_comparison(const Options& options, const std::string& name, const SampleSet& samples,
                          const ImageGeometry& geometry, const RunContext& context,
                          const CaseListener& listener) {
  Race race(options, context, listener);
  race.run(name, samples, geometry);
  return race.result();
}

}  // namespace uvsplat::compare
