#include "compute/vulkan/clean/hogbom.hpp"

#include <algorithm>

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

/// Each iteration is two dispatches: one subtracts and searches, and one picks the next component.
class HogbomCycle {
 public:
  HogbomCycle(gpu::Device& device, const CleanPlane& plane, const MinorCycleSettings& settings)
      : commands_(device.commands()),
        model_(plane.model),
        limits_{static_cast<float>(settings.gain), magnitude_above(settings.threshold_jy),
                settings.max_components},
        cycle_(device, settings),
        scan_(device, plane.residual, settings.mask),
        psf_(device, plane.psf),
        peaks_(device, sizeof(glsl::PixelValue) + sizeof(glsl::Peak) * scan_.workgroups()) {
    commands_.fill(peaks_.whole());
  }

  MinorCycleResult run(const RunContext& context) {
    for (int batch = first_batch;; batch = std::min(2 * batch, largest_batch)) {
      // One iteration more than there are components subtracts the last of them.
      record(std::min(batch - 1, limits_.max_components - cycle_.state().components) + 1, context);
      const bool running = cycle_.check(context);
      cycle_.add_log_to(model_);
      if (!running) return cycle_.result();
      cycle_.resume();
    }
  }

 private:
  void record(int iterations, const RunContext& context) {
    const std::size_t per_submission = gpu::groups_for(pixels_a_submission, scan_.sky_pixels());
    for (int i = 1; i <= iterations; ++i) {
      scan_.dispatch(psf_.specialize(embedded::clean_hogbom_subtract_comp),
                     psf_.after({cycle_.state_binding(), peaks_.whole()}),
                     glsl::HogbomSubtractParameters{.psf = psf_.window()});
      commands_.dispatch({embedded::clean_hogbom_pick_comp},
                         {cycle_.state_binding(), peaks_.whole(), cycle_.log_binding()},
                         glsl::HogbomPickParameters{limits_, scan_.workgroups()}, {});
      if (i % per_submission == 0) {
        commands_.submit();
        context.check_stop();
      }
    }
  }

  gpu::Commands& commands_;
  Image& model_;
  glsl::MinorLimits limits_;
  MinorCycle cycle_;
  PixelScan scan_;
  PsfLookup psf_;
  gpu::Buffer peaks_;  ///< The newest component, then each workgroup's peak.
};

class Hogbom final : public Deconvolver {
 public:
  explicit Hogbom(VulkanBackend& backend) : backend_(backend) {}

  MinorCycleResult run(std::span<const CleanPlane> planes, const MinorCycleSettings& settings,
                       const RunContext& context) override {
    return HogbomCycle(backend_.device(), only_plane(planes), settings).run(context);
  }

 private:
  VulkanBackend& backend_;
};

}  // namespace

std::unique_ptr<Deconvolver> make_hogbom(VulkanBackend& backend) {
  return std::make_unique<Hogbom>(backend);
}

}  // namespace uvsplat
