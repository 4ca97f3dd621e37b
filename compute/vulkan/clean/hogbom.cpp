#include <algorithm>

#include "compute/vulkan/clean/deconvolvers.hpp"
#include "compute/vulkan/clean/minor_cycle.hpp"
#include "compute/vulkan/clean/psf_lookup.hpp"
#include "compute/vulkan/pixel_scan.hpp"
#include "spirv/clean.hpp"

namespace uvsplat {
namespace {

constexpr int first_trial = 8;

}  // namespace

/// Each round takes many components from the brightest pixels alone, as a trial. The scan that
/// subtracts them sees every pixel at every step, and so shows whether each was the true peak.
MinorCycleResult run_hogbom(VulkanBackend& backend, const CleanPlane& plane,
                            const MinorCycleSettings& settings, const RunContext& context) {
  gpu::Device& device = backend.device();
  const ImageGeometry& geometry = plane.residual.geometry();
  const PixelScan scan(device, plane.residual, settings.mask);
  const PsfLookup psf(device, plane.psf);
  const glsl::HogbomIterateParameters parameters{
      .limits = {static_cast<float>(settings.gain), settings.max_components},
      .psf = psf.window(),
      .longest_trial = components_a_scan(device, geometry)};
  const glsl::MinorState start{
      .floor_magnitude = magnitude_above(settings.threshold_jy),
      .candidates = glsl::candidates_a_row * geometry.height,
      .trial = {.max_components = std::min(first_trial, parameters.longest_trial)}};
  const gpu::Buffer candidates(device, sizeof(glsl::Peak) * start.candidates);
  const gpu::Shader iterate =
      ActiveLayout(device).specialize(psf.specialize(embedded::clean_hogbom_iterate_comp));
  MinorCycle cycle(device);
  ComponentLog log(backend);
  do {
    cycle.resume(start);
    cycle.run([&] {
      report_progress(cycle, settings, context);
      scan.dispatch(psf.specialize(embedded::clean_hogbom_subtract_comp),
                    psf.after({cycle.binding(), candidates.whole(), log.texels()}),
                    glsl::HogbomSubtractParameters{.psf = psf.window()});
      device.commands().dispatch(
          iterate, psf.after({cycle.binding(), candidates.whole(), log.binding()}), parameters, {});
    });
    log.add_to(plane.model, cycle.state().logged);
  } while (cycle.state().status == glsl::status_log_full);
  return cycle.result();
}

}  // namespace uvsplat
