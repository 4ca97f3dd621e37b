#include <algorithm>

#include "compute/vulkan/clean/deconvolvers.hpp"
#include "compute/vulkan/clean/minor_cycle.hpp"
#include "compute/vulkan/clean/psf_lookup.hpp"
#include "compute/vulkan/pixel_scan.hpp"
#include "spirv/clean.hpp"

namespace uvsplat {
namespace {

/// Batches grow, since what is left of one after the last component is wasted.
constexpr int first_batch = 16;
constexpr int largest_batch = 128;
constexpr std::size_t pixels_a_submission = std::size_t{1} << 25;

}  // namespace

/// Each iteration is two dispatches: one subtracts and searches, and one picks the next component.
MinorCycleResult run_hogbom(VulkanBackend& backend, const CleanPlane& plane,
                            const MinorCycleSettings& settings, const RunContext& context) {
  gpu::Device& device = backend.device();
  gpu::Commands& commands = device.commands();
  const glsl::MinorLimits limits{static_cast<float>(settings.gain),
                                 magnitude_above(settings.threshold_jy), settings.max_components};
  MinorCycle cycle(backend, settings);
  const PixelScan scan(device, plane.residual, settings.mask);
  const PsfLookup psf(device, plane.psf);
  // The newest component, then each workgroup's peak.
  const gpu::Buffer peaks(device,
                          sizeof(glsl::PixelValue) + sizeof(glsl::Peak) * scan.workgroups());
  commands.fill(peaks.whole());

  const std::size_t per_submission = gpu::groups_for(pixels_a_submission, scan.sky_pixels());
  for (int batch = first_batch;; batch = std::min(2 * batch, largest_batch)) {
    // One iteration more than there are components subtracts the last of them.
    const int iterations =
        std::min(batch - 1, limits.max_components - cycle.state().components) + 1;
    for (int i = 1; i <= iterations; ++i) {
      scan.dispatch(psf.specialize(embedded::clean_hogbom_subtract_comp),
                    psf.after({cycle.state_binding(), peaks.whole()}),
                    glsl::HogbomSubtractParameters{.psf = psf.window()});
      commands.dispatch({embedded::clean_hogbom_pick_comp},
                        {cycle.state_binding(), peaks.whole(), cycle.log_binding()},
                        glsl::HogbomPickParameters{limits, scan.workgroups()}, {});
      if (i % per_submission == 0) {
        commands.submit();
        context.check_stop();
      }
    }
    const bool running = cycle.check(context);
    cycle.add_log_to(plane.model);
    if (!running) return cycle.result();
    cycle.resume();
  }
}

}  // namespace uvsplat
