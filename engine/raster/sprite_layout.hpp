#pragma once

#include "engine/gpu/device_info.hpp"
#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/sample_order.hpp"
#include "shaders/raster/raster.h"

namespace uvsplat::raster {

static_assert(glsl::pixel_bits == tile_bits);

/// A tile and a guard band, so that no sprite that starts in the tile is clipped or dropped.
inline constexpr int canvas_side = tile_pixels + 16;

/// On average over the slabs, and the part of the grid that the samples span.
double samples_per_pixel(const ImagingPlan& plan);

/// How a plan's grid maps to sprites. A pixel is 2 × 2 cells, and a bin's samples share sprites.
struct SpriteLayout : Binning {
  SpriteLayout(const ImagingPlan& plan, const gpu::DeviceInfo& device, int products = 1);
  /// For a gridder with its own limits. Bins are one or two pixels wide.
  SpriteLayout(const ImagingPlan& plan, const gpu::DeviceInfo& device, int pixels_per_bin,
               int max_planes, int products = 1);

  int kernel_pixels;
  int planes_per_pass;  ///< Of all the products together.

  int sprite_pixels() const { return kernel_pixels + bin_pixels - 1; }
};

}  // namespace uvsplat::raster
