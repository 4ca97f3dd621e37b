#include <algorithm>

#include "compute/resampling.hpp"
#include "compute/vulkan/vulkan_image.hpp"
#include "engine/gpu/commands.hpp"
#include "shaders/fourier/resample.h"
#include "spirv/fourier.hpp"

namespace uvsplat {
namespace {

class VulkanResampler {
 public:
  VulkanResampler(gpu::Device& device, AxisResampling resampling)
      : device_(device),
        taps_(resampling.taps),
        first_inputs_(std::move(resampling.first_inputs)),
        device_first_inputs_(gpu::upload<std::int32_t>(device, first_inputs_)),
        weights_(gpu::upload<float>(device, resampling.weights)) {}

  void resample(const VulkanImage& source, VulkanImage& target) const {
    const int source_rows = bound_rows(source);
    // Enough pixels to keep a GPU busy, and few enough that its watchdog does not bite.
    const int target_rows = std::min(bound_rows(target), (1 << 24) / target.pitch()) / quad * quad;
    for (int row = 0; row < target.geometry().height; row += target_rows) {
      const IndexRange rows{row, std::min(row + target_rows, target.geometry().height)};
      for (auto first = first_inputs_.begin(), end = first; first != first_inputs_.end();
           first = end) {
        end = std::upper_bound(first + 1, first_inputs_.end(), *first + source_rows - taps_);
        const glsl::ResampleParameters parameters{taps_,
                                                  static_cast<int>(first - first_inputs_.begin()),
                                                  *first,
                                                  source.pitch() / quad,
                                                  row / quad,
                                                  rows.size(),
                                                  target.pitch() / quad};
        device_.commands().dispatch(
            {embedded::fourier_resample_comp},
            {source.rows({*first, *(end - 1) + taps_}), device_first_inputs_.whole(),
             weights_.whole(), target.rows(rows)},
            parameters,
            {gpu::groups_for(rows.size(), quad * glsl::resample_workgroup),
             static_cast<std::size_t>(end - first)});
      }
      device_.commands().submit();
    }
  }

 private:
  static constexpr int quad = AxisResampling::group;

  static int bound_rows(const VulkanImage& image) {
    return std::max(image.bands().front().size(), quad);
  }

  gpu::Device& device_;
  int taps_;
  std::vector<std::int32_t> first_inputs_;
  gpu::Buffer device_first_inputs_;
  gpu::Buffer weights_;
};

}  // namespace

Resampler make_vulkan_resampler(gpu::Device& device, AxisResampling resampling) {
  const auto resampler = std::make_shared<VulkanResampler>(device, std::move(resampling));
  return [resampler](const Image& source, Image& target) {
    resampler->resample(on_device(source), on_device(target));
  };
}

}  // namespace uvsplat
