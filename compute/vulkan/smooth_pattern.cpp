#include "compute/vulkan/smooth_pattern.hpp"

#include "compute/vulkan/pixel_scan.hpp"
#include "engine/core/parallel.hpp"
#include "engine/sky/coarse_grid.hpp"
#include "shaders/backend/pixel_operations.h"
#include "spirv/backend.hpp"

namespace uvsplat {

SmoothPattern::SmoothPattern(gpu::Device& device, const ImageGeometry& geometry,
                             double reach_wavelengths, const SkyFunction& function)
    : device_(device) {
  const CoarseGrid grid(geometry, reach_wavelengths);
  const std::size_t columns = grid.l.size();
  std::vector<float> values(grid.size());
  parallel_blocks(grid.m.size(), 16, [&](std::size_t first, std::size_t end) {
    function(grid.l, std::span(grid.m).subspan(first, end - first),
             std::span(values).subspan(first * columns, (end - first) * columns));
  });
  step_ = grid.step;
  columns_ = static_cast<int>(columns);
  values_ = gpu::upload<float>(device, values);
}

void SmoothPattern::apply(const Image& source, Image& target, double factor, bool adds) const {
  PixelScan(device_, source, nullptr)
      .dispatch({embedded::backend_times_smooth_comp, {adds ? 1 : 0}}, {values_.whole()},
                glsl::SmoothParameters{{}, static_cast<float>(factor), step_, columns_}, &target);
}

}  // namespace uvsplat
