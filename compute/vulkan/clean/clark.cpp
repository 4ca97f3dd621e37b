#include "shaders/clean/clark.h"

#include <algorithm>
#include <utility>

#include "compute/vulkan/clean/bright_pixels.hpp"
#include "compute/vulkan/clean/deconvolvers.hpp"
#include "compute/vulkan/clean/minor_cycle.hpp"
#include "compute/vulkan/clean/psf_lookup.hpp"
#include "compute/vulkan/pixel_scan.hpp"
#include "spirv/clean.hpp"

namespace uvsplat {
namespace {

// A software driver pays for each workgroup, even where the list turns out to be short. So there
// each takes many pixels.
constexpr int few_update_groups = 32;
constexpr int many_updated_pixels = 8;

/// Lists the bright pixels, cleans the list as far as it can be trusted, brings the residual up to
/// date, and starts again. For each list, the host waits only to read the components.
class ClarkCycle {
 public:
  ClarkCycle(VulkanBackend& backend, const ClarkTuning& tuning, const CleanPlane& plane,
             MinorCycleSettings settings)
      : device_(backend.device()),
        tuning_(tuning),
        plane_(plane),
        settings_(std::move(settings)),
        threshold_(magnitude_above(settings_.threshold_jy)),
        cycle_(device_),
        log_(backend),
        list_(device_, tuning.listed_pixels),
        patch_(device_, plane.psf, tuning.large_patch_side) {}

  MinorCycleResult run(const RunContext& context) {
    const auto pixels = static_cast<double>(plane_.residual.geometry().pixels());
    cycle_.resume({.floor_magnitude = threshold_});
    find_sidelobe(tuning_.small_patch_side, glsl::largest_as_small_sidelobe);
    find_sidelobe(tuning_.large_patch_side, glsl::largest_as_large_sidelobe);
    while (true) {
      find_largest(plane_.residual, settings_.mask, {}, glsl::largest_as_top);
      const double depth = settings_.only_above ? 1 : glsl::list_depth;
      list_.select(plane_.residual, settings_.mask, magnitude_above(depth * settings_.threshold_jy),
                   cycle_);
      clean_list(context);
      const glsl::MinorState& state = cycle_.state();
      const int components = log_.add_to(plane_.model, state.logged);

      const bool exhausted =
          state.status == glsl::status_below_floor && state.floor_magnitude > threshold_;
      if (!exhausted && state.status != glsl::status_log_full) return cycle_.result();
      if (state.components >= settings_.max_components)
        return {MinorCycleStop::component_limit, state.components};
      if (components * pixels > tuning_.max_subtractions)
        return {MinorCycleStop::needs_residual, state.components};
      settings_.mask_only_above();
      subtract_from_residual(components, context);
      cycle_.resume({.floor_magnitude = threshold_});
    }
  }

 private:
  void find_largest(const Image& image, const Image* mask, gpu::Rectangle hidden, int member) {
    PixelScan(device_, image, mask)
        .dispatch(
            {embedded::clean_clark_largest_comp}, {cycle_.binding()},
            glsl::LargestParameters{{}, member, hidden.x, hidden.y, hidden.width, hidden.height});
  }

  void find_sidelobe(int patch_side, int member) {
    const ImageGeometry& geometry = plane_.psf.geometry();
    if (patch_side < std::max(geometry.width, geometry.height))
      find_largest(plane_.psf, nullptr, middle_of(geometry, patch_side), member);
  }

  void clean_list(const RunContext& context) {
    const glsl::RoundParameters parameters{
        .limits = {static_cast<float>(settings_.gain), settings_.max_components},
        .small_patch = patch_.window(tuning_.small_patch_side),
        .large_patch = patch_.window()};
    const gpu::Shader iterate =
        ActiveLayout(device_).specialize(patch_.specialize(embedded::clean_clark_iterate_comp));
    gpu::Shader update = patch_.specialize(embedded::clean_clark_update_comp);
    const bool few_cores = has_few_cores(device_);
    update.constants.push_back(few_cores ? many_updated_pixels : 1);
    const gpu::Workgroups updates{
        few_cores ? few_update_groups : gpu::groups_for(list_.capacity(), glsl::list_invocations)};
    gpu::Commands& commands = device_.commands();
    cycle_.run([&] {
      report_progress(cycle_, settings_, context);
      commands.dispatch(update, patch_.after({cycle_.binding(), list_.binding(), log_.texels()}),
                        parameters, updates);
      commands.dispatch(iterate, patch_.after({cycle_.binding(), list_.texels(), log_.binding()}),
                        parameters, {});
    });
  }

  void subtract_from_residual(int components, const RunContext& context) {
    const PsfLookup psf(device_, plane_.psf);
    const int run = components_a_scan(device_, plane_.residual.geometry());
    const PixelScan scan(device_, plane_.residual, nullptr);
    for (int first = 0; first < components; first += run) {
      scan.dispatch(
          psf.specialize(embedded::clean_clark_subtract_comp), psf.after({log_.texels()}),
          glsl::SubtractParameters{{}, psf.window(), first, std::min(first + run, components)});
      device_.commands().submit();
      context.check_stop();
    }
  }

  gpu::Device& device_;
  ClarkTuning tuning_;
  CleanPlane plane_;
  MinorCycleSettings settings_;
  std::uint32_t threshold_;
  MinorCycle cycle_;
  ComponentLog log_;
  BrightPixels list_;
  PsfLookup patch_;
};

}  // namespace

MinorCycleResult run_clark(VulkanBackend& backend, const CleanPlane& plane,
                           const MinorCycleSettings& settings, const RunContext& context) {
  return run_tuned_clark(backend, {}, plane, settings, context);
}

MinorCycleResult run_tuned_clark(VulkanBackend& backend, const ClarkTuning& tuning,
                                 const CleanPlane& plane, const MinorCycleSettings& settings,
                                 const RunContext& context) {
  return ClarkCycle(backend, tuning, plane, settings).run(context);
}

}  // namespace uvsplat
