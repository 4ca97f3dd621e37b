#include "shaders/clean/clark.h"

#include <algorithm>
#include <cmath>

#include "compute/vulkan/clean/bright_pixels.hpp"
#include "compute/vulkan/clean/deconvolvers.hpp"
#include "compute/vulkan/clean/minor_cycle.hpp"
#include "compute/vulkan/clean/psf_lookup.hpp"
#include "spirv/clean.hpp"

namespace uvsplat {
namespace {

constexpr int rounds_a_batch = 3;
/// The list reaches below the threshold, to catch the pixels that cleaning others lifts above it.
constexpr double list_depth = 0.75;
/// How far below the floor the sidelobes that the small patch leaves out must stay.
constexpr double small_patch_margin = 20;
/// Even with grating lobes outside the patch, each list must be cleaned a little.
constexpr float highest_exterior_sidelobe = 0.9F;
constexpr std::size_t subtractions_a_submission = std::size_t{1} << 26;
/// Mesa 22 ends an invocation's loops after 65,535 iterations in all.
constexpr std::size_t max_loop_iterations = 60000;

/// The largest magnitude of the PSF outside the patch.
float exterior_sidelobe(gpu::Device& device, const Image& psf, int patch_side) {
  const gpu::Rectangle area = middle_of(psf.geometry(), patch_side);
  if (area.width == psf.geometry().width && area.height == psf.geometry().height) return 0;
  const gpu::Buffer result(device, sizeof(float));
  device.commands().fill(result.whole());
  PixelScan(device, psf, nullptr)
      .dispatch({embedded::clean_clark_sidelobe_comp}, {result.whole()},
                glsl::SidelobeParameters{{}, area.x, area.y, area.width, area.height});
  float sidelobe = 0;
  result.read(std::span(&sidelobe, 1));
  return std::min(highest_exterior_sidelobe, sidelobe);
}

struct Patch {
  Patch(gpu::Device& device, const Image& psf, int patch_side)
      : side(patch_side), sidelobe(exterior_sidelobe(device, psf, patch_side)) {}

  int side;
  float sidelobe;
};

/// Lists the bright pixels, cleans the list as far as it can be trusted, brings the residual up to
/// date, and starts again.
class ClarkCycle {
 public:
  ClarkCycle(VulkanBackend& backend, const ClarkTuning& tuning, const CleanPlane& plane,
             const MinorCycleSettings& settings)
      : backend_(backend),
        device_(backend.device()),
        tuning_(tuning),
        plane_(plane),
        settings_(settings),
        cycle_(backend, settings),
        list_(device_, plane.residual, settings.mask, tuning.listed_pixels),
        small_patch_(device_, plane.psf, tuning.small_patch_side),
        large_patch_(device_, plane.psf, tuning.large_patch_side),
        round_(device_, sizeof(glsl::RoundState) + sizeof(glsl::PixelValue) * glsl::max_active) {}

  MinorCycleResult run(const RunContext& context) {
    const std::uint32_t threshold = magnitude_above(settings_.threshold_jy);
    const auto pixels = static_cast<double>(plane_.residual.geometry().pixels());
    while (true) {
      const ImageStatistics residual = backend_.statistics(plane_.residual, settings_.mask);
      if (residual.non_finite_pixels > 0) return stopped(MinorCycleStop::diverged);
      if (magnitude_of(residual.peak) < threshold) return stopped(MinorCycleStop::threshold);

      const std::uint32_t floor = std::max(threshold, list_bright_pixels(residual));
      const double small_patch_error_jy = small_patch_.sidelobe * residual.peak;
      const bool small_serves = magnitude_of(small_patch_margin * small_patch_error_jy) < floor;
      clean_list(small_serves ? small_patch_ : large_patch_, floor, context);
      const int components = cycle_.add_log_to(plane_.model);

      const int status = cycle_.state().status;
      const bool exhausted = status == glsl::status_below_floor && floor > threshold;
      if (!exhausted && status != glsl::status_log_full) return cycle_.result();
      if (cycle_.state().components >= settings_.max_components) {
        return stopped(MinorCycleStop::component_limit);
      }
      if (components * pixels > tuning_.max_subtractions) {
        return stopped(MinorCycleStop::needs_residual);
      }
      subtract_from_residual(components, context);
      cycle_.resume();
    }
  }

 private:
  MinorCycleResult stopped(MinorCycleStop reason) const {
    return {reason, cycle_.state().components};
  }

  /// Returns the magnitude down to which the list can be cleaned. Below the exterior sidelobe of
  /// the peak, what the patch leaves out is as large as the pixels themselves.
  std::uint32_t list_bright_pixels(const ImageStatistics& residual) {
    const double error_jy = large_patch_.sidelobe * std::abs(residual.peak);
    list_.select(residual,
                 magnitude_above(list_depth * std::max(settings_.threshold_jy, error_jy)));
    return std::max(list_.floor(), magnitude_of(error_jy));
  }

  void clean_list(const Patch& patch, std::uint32_t floor, const RunContext& context) {
    const PsfLookup psf(device_, plane_.psf, patch.side);
    const glsl::RoundParameters parameters{
        .limits = {static_cast<float>(settings_.gain), floor, settings_.max_components},
        .psf = psf.window(),
        .listed = list_.size()};
    const gpu::BufferRange state = cycle_.state_binding();
    const gpu::Workgroups updates{
        gpu::groups_for(list_.size(), glsl::list_invocations * glsl::updated_per_invocation)};
    gpu::Commands& commands = device_.commands();
    do {
      for (int i = 0; i < rounds_a_batch; ++i) {
        commands.dispatch({embedded::clean_clark_activate_comp},
                          {state, round_.whole(), list_.texels()}, parameters, {});
        commands.dispatch(psf.specialize(embedded::clean_clark_iterate_comp),
                          psf.after({state, round_.whole(), cycle_.log_binding()}), parameters, {});
        commands.dispatch(psf.specialize(embedded::clean_clark_update_comp),
                          psf.after({state, round_.whole(), list_.binding(), cycle_.log_texels()}),
                          parameters, updates);
      }
    } while (cycle_.check(context));
  }

  void subtract_from_residual(int components, const RunContext& context) {
    const PsfLookup psf(device_, plane_.psf);
    const ImageGeometry& geometry = plane_.residual.geometry();
    // Each step along a row is an iteration, and so is each test of the loop over components.
    const std::size_t steps = gpu::groups_for(geometry.width, glsl::scan_step) + 1;
    const auto run =
        static_cast<int>(std::min(gpu::groups_for(subtractions_a_submission, geometry.pixels()),
                                  max_loop_iterations / steps - 2));
    const PixelScan scan(device_, plane_.residual, nullptr);
    for (int first = 0; first < components; first += run) {
      scan.dispatch(
          psf.specialize(embedded::clean_clark_subtract_comp), psf.after({cycle_.log_texels()}),
          glsl::SubtractParameters{{}, psf.window(), first, std::min(first + run, components)});
      device_.commands().submit();
      context.check_stop();
    }
  }

  VulkanBackend& backend_;
  gpu::Device& device_;
  ClarkTuning tuning_;
  CleanPlane plane_;
  MinorCycleSettings settings_;
  MinorCycle cycle_;
  BrightPixels list_;
  Patch small_patch_;
  Patch large_patch_;
  gpu::Buffer round_;  ///< The round's state, then its active pixels.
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
