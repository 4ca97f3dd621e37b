#include "engine/raster/table_contents.hpp"

#include <cmath>

namespace uvsplat::raster {
namespace {

/// With this many steps a cell, the 8-bit weights of a GPU's filter cost about 1e-6.
constexpr int native_steps = 1024;

TableTexels tabulate_kernel(const Kernel& kernel, int steps, const SpriteLayout& layout) {
  TableTexels table{steps + 1, glsl::taps_before + 2 * layout.sprite_pixels()};
  table.texels.resize(std::size_t{4} * table.width * table.layers);
  for (int tap = 0; tap < kernel.support; ++tap) {
    for (int step = 0; step <= steps; ++step) {
      const auto value = static_cast<float>(kernel.tap(tap, 1.0 * step / steps));
      for (int channel = 0; channel < 4; ++channel) {
        const int layer = tap + glsl::taps_before - channel;
        table.texels[4 * (layer * table.width + step) + channel] = value;
      }
    }
  }
  return table;
}

TableTexels list_formula(const Kernel& kernel) {
  std::vector texels{static_cast<float>(kernel.beta), static_cast<float>(kernel.decay), 0.F, 0.F};
  for (const double term : kernel.series) texels.push_back(static_cast<float>(term));
  // The series is 1 at most, so a float cannot see its last terms.
  while (texels.size() > 4 && std::abs(texels.back()) < 1e-9) texels.pop_back();
  const std::size_t width = (texels.size() + 3) / 4;
  texels.resize(4 * width);
  return {static_cast<int>(width), 1, texels};
}

TableTexels tabulate_planes(const WPlanes& planes) {
  TableTexels table{glsl::plane_steps + 1, planes.touched + glsl::max_planes_per_pass - 1};
  const auto rows = planes.tabulate_weights(table.width);
  for (int last = 0; last < table.layers; ++last) {
    for (const std::vector<double>& weights : rows) {
      for (int plane = last + 1 - glsl::max_planes_per_pass; plane <= last; ++plane) {
        const bool touched = plane >= 0 && plane < planes.touched;
        table.texels.push_back(touched ? static_cast<float>(weights[plane]) : 0);
      }
    }
  }
  return table;
}

int lookup_code(const ImagingPlan& plan) {
  if (plan.lookup == KernelLookup::nearest) return glsl::lookup_nearest;
  if (plan.lookup != KernelLookup::analytic) return glsl::lookup_linear;
  return plan.kernel.shape == KernelShape::semicircle ? glsl::lookup_semicircle
                                                      : glsl::lookup_series;
}

}  // namespace

TableContents::TableContents(const ImagingPlan& plan, const SpriteLayout& layout,
                             bool hardware_filter)
    : kernel(plan.lookup == KernelLookup::analytic
                 ? list_formula(plan.kernel)
                 : tabulate_kernel(plan.kernel,
                                   plan.oversampling > 0 ? plan.oversampling : native_steps,
                                   layout)),
      planes(tabulate_planes(plan.planes)),
      constants{canvas_side,        layout.kernel_pixels,    layout.bin_pixels,
                kernel.width - 1,   hardware_filter ? 1 : 0, lookup_code(plan),
                plan.kernel.support} {}

}  // namespace uvsplat::raster
