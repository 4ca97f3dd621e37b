#include "jobs/image/clean_script.hpp"

#include <fmt/core.h>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

std::string describe_limits(std::string_view deconvolver, const CleanSettings& clean) {
  std::string text =
      fmt::format("Cleaning ({}{}, gain {:g}, mgain {:g}) to ", deconvolver,
                  clean.multiscale.enabled ? ", multi-scale" : "", clean.gain, clean.mgain);
  if (clean.auto_threshold_sigma > 0)
    text += fmt::format("{:g} sigma or ", clean.auto_threshold_sigma);
  if (clean.threshold_jy > 0) text += format_flux(clean.threshold_jy) + " or ";
  return text + fmt::format("{} components", clean.niter);
}

/// Sums the components of each place and scale.
class ComponentTally {
 public:
  void add(std::span<const ScaleComponent> components) {
    for (const auto& [x, y, scale, flux] : components) {
      std::vector<double>& sum = sums_[{scale, y, x}];
      sum.resize(flux.size());
      std::ranges::transform(sum, flux, sum.begin(), std::plus());
    }
  }

  std::vector<ScaleComponent> list() const {
    std::vector<ScaleComponent> components;
    for (const auto& [place, sum] : sums_) {
      const auto [scale, y, x] = place;
      if (std::ranges::count(sum, 0) < std::ssize(sum))
        components.push_back({x, y, scale, {sum.begin(), sum.end()}});
    }
    return components;
  }

 private:
  std::map<std::tuple<double, int, int>, std::vector<double>> sums_;
};

}  // namespace

CleanScript::CleanScript(const ImagingOptions& options)
    : steps_(options.clean_steps.empty()
                 ? std::vector<CleanStep>{{options.deconvolver, options.clean, options.mask}}
                 : read_clean_steps(options.clean_steps)),
      limit_to_thermal_noise_(options.clean.niter > 0 && options.limit_to_thermal_noise &&
                              options.clean_steps.empty()),
      lists_components_(options.save_source_list) {
  for (const CleanStep& step : steps_) {
    if (!step.mask.empty()) masks_.try_emplace(step.mask, step.mask);
  }
}

ImageGeometry CleanScript::complete(ImageGeometry wanted, const SkyDirection& centre) {
  for (auto& [path, mask] : masks_) wanted = mask.complete(wanted, centre);
  return wanted;
}

void CleanScript::check_masks(const ImageGeometry& geometry) const {
  for (const auto& [path, mask] : masks_) mask.pixels(geometry);
}

std::vector<ScaleComponent> CleanScript::run(const CleanGroup& group, CleanOutcome& outcome,
                                             const RunContext& context,
                                             const std::function<void()>& after_cycle) const {
  const Imaging& imaging = group.slices.front()->imaging();
  Backend& backend = *imaging.backend;
  ComponentTally tally;
  const auto tally_pixels = [&](float factor) {
    if (lists_components_) tally.add(model_pixels(group, factor));
  };
  tally_pixels(1);
  CycleRecord kept;
  CleanStop stop = CleanStop::threshold;
  for (CleanStep step : steps_) {
    if (limit_to_thermal_noise_ && group.thermal_noise_jy) {
      step.settings.most_noise_jy = *group.thermal_noise_jy;
      context.notice(fmt::format("Thermal noise: at most {}/beam, which also bounds sigma",
                                 format_flux(*group.thermal_noise_jy)));
    }
    step.settings.multiscale.beam_pixels = group.beam_pixels;
    context.notice(describe_limits(step.deconvolver, step.settings));
    std::unique_ptr<Image> mask;
    if (!step.mask.empty()) {
      mask = backend.make_image(imaging.geometry);
      backend.upload(masks_.at(step.mask).pixels(imaging.geometry), *mask);
    }
    // A step of points shows in the models alone, as what it has added to them.
    const bool points = !step.settings.multiscale.enabled;
    if (points) tally_pixels(-1);
    const auto deconvolver = find_deconvolver(step.deconvolver).make(backend);
    CottonSchwab cycles(backend, group.set, *deconvolver, step.settings, mask.get());
    for (bool more = true; more; context.check_stop()) {
      more = cycles.step(context);
      after_cycle();
    }
    stop = cycles.stop().value_or(stop);
    kept = counted_from(kept, cycles.current());
    if (points) tally_pixels(1);
    if (lists_components_) tally.add(cycles.components());
  }
  outcome.add(stop, kept.components, kept.cycle);
  return tally.list();
}

}  // namespace uvsplat
