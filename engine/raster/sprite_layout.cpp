#include "engine/raster/sprite_layout.hpp"

#include <algorithm>

namespace uvsplat::raster {
namespace {

int planes_that_fit(const ImagingPlan& plan, const gpu::DeviceInfo& device, int max_planes) {
  const double plane_bytes = sizeof(Complex) * plan.span_u() * plan.span_v();
  const double by_memory = 0.1 * static_cast<double>(device.memory_bytes) / plane_bytes;
  const int most = std::min(glsl::max_planes_per_pass, max_planes);
  return static_cast<int>(std::clamp<double>(by_memory, 1, most));
}

/// A software rasterizer pays dearly for each sprite, so where samples are too sparse to share
/// sprites by the pixel, larger bins repay their extra fragments.
int best_bin(const ImagingPlan& plan, const gpu::DeviceInfo& device) {
  return device.software && samples_per_pixel(plan) < 6 ? 2 : 1;
}

}  // namespace

double samples_per_pixel(const ImagingPlan& plan) {
  const double pixels = plan.span_u() * plan.span_v() / 4 * plan.planes.slabs;
  return static_cast<double>(plan.extent.count) / pixels;
}

SpriteLayout::SpriteLayout(const ImagingPlan& plan, const gpu::DeviceInfo& device, int products)
    : SpriteLayout(plan, device, best_bin(plan, device),
                   static_cast<int>(device.limits.colour_attachments / 2), products) {}

SpriteLayout::SpriteLayout(const ImagingPlan& plan, const gpu::DeviceInfo& device,
                           int pixels_per_bin, int max_planes, int products)
    : Binning(plan, 2, pixels_per_bin),
      kernel_pixels(plan.kernel.support / 2 + 1),
      planes_per_pass(
          planes_that_fit(plan, device, std::min(max_planes, products * plan.planes.count()))) {}

}  // namespace uvsplat::raster
