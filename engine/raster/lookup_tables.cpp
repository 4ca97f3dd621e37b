#include "engine/raster/lookup_tables.hpp"

#include "engine/gpu/device.hpp"

namespace uvsplat::raster {
namespace {

constexpr int steps = 2048;

bool hardware_filter(const gpu::Device& device) {
  return device.info().float_filtering && !device.strict();
}

gpu::TextureShape table_shape(const gpu::Device& device, int layers) {
  return {gpu::TextureKind::tables, gpu::TexelFormat::rgba32f, steps + 1, 1, layers,
          hardware_filter(device)};
}

std::vector<float> kernel_texels(const Kernel& kernel, const SpriteLayout& layout) {
  std::vector<float> texels;
  for (int pixel = -1; pixel < layout.sprite_pixels(); ++pixel) {
    for (int step = 0; step <= steps; ++step) {
      const double offset = 2.0 * layout.bin_pixels * step / steps;
      for (int cell = 2 * pixel; cell < 2 * pixel + 4; ++cell) {
        texels.push_back(static_cast<float>(kernel.tap(cell, offset)));
      }
    }
  }
  return texels;
}

int plane_layers(const WPlanes& planes) {
  return planes.touched + glsl::most_planes_per_pass - 1;
}

std::vector<float> plane_texels(const WPlanes& planes) {
  const auto table = planes.tabulate_weights(steps + 1);
  std::vector<float> texels;
  for (int last = 0; last < plane_layers(planes); ++last) {
    for (const std::vector<double>& weights : table) {
      for (int plane = last + 1 - glsl::most_planes_per_pass; plane <= last; ++plane) {
        const bool touched = plane >= 0 && plane < planes.touched;
        texels.push_back(touched ? static_cast<float>(weights[plane]) : 0);
      }
    }
  }
  return texels;
}

}  // namespace

LookupTables::LookupTables(gpu::Device& device, const ImagingPlan& plan, const SpriteLayout& layout)
    : kernel_(device, table_shape(device, layout.sprite_pixels() + 1),
              kernel_texels(plan.kernel, layout)),
      planes_(device, table_shape(device, plane_layers(plan.planes)), plane_texels(plan.planes)),
      constants_{canvas_side, layout.kernel_pixels, layout.bin_pixels, steps,
                 hardware_filter(device) ? 1 : 0} {}

}  // namespace uvsplat::raster
