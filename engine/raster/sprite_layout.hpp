#pragma once

#include <cstdint>

#include "engine/gpu/device_info.hpp"
#include "engine/kernels/plan.hpp"
#include "engine/ops/gridder.hpp"
#include "shaders/raster/raster.h"

namespace uvsplat::raster {

inline constexpr int tile_pixels = 1 << glsl::pixel_bits;
/// A tile and a guard band, so that no sprite that starts in the tile is clipped or dropped.
inline constexpr int canvas_side = tile_pixels + 16;

/// Where a sample lands: its sprite's first pixel and its slab, with the fractions beyond them.
struct Placement {
  double x = 0;  ///< Along v.
  double y = 0;  ///< Along u.
  double slab = 0;
};

/// On average over the slabs, and the part of the grid that the samples span.
double samples_per_pixel(const ImagingPlan& plan);

/// How a plan's grid maps to pixels, tiles and sprites.
struct SpriteLayout {
  SpriteLayout(const ImagingPlan& plan, const gpu::DeviceInfo& device);

  int kernel_pixels;
  int bin_pixels;  ///< Samples whose kernels start in one square of this side share sprites.
  int planes_per_pass;

  Placement origin;          ///< Of a sample with u = v = w = 0.
  Placement per_wavelength;  ///< Along v, u and w.
  int origin_pixel;          ///< The pixel, along both axes, that begins with cell 0.
  int slabs;

  int sprite_pixels() const { return kernel_pixels + bin_pixels - 1; }
  int cell(int pixel) const { return 2 * (pixel - origin_pixel); }
};

/// A row's samples lie along a line, scaled by their inverse wavelengths.
class RowPlacer {
 public:
  RowPlacer(const SpriteLayout& layout, const Uvw& baseline_m)
      : conjugated_(baseline_m.w < 0), origin_(layout.origin), last_slab_(layout.slabs - 0x1p-24) {
    const double sign = conjugated_ ? -1 : 1;
    slope_ = {sign * baseline_m.v * layout.per_wavelength.x,
              sign * baseline_m.u * layout.per_wavelength.y,
              sign * baseline_m.w * layout.per_wavelength.slab};
  }

  bool conjugated() const { return conjugated_; }
  Placement operator()(double inverse_wavelength) const {
    return {origin_.x + slope_.x * inverse_wavelength, origin_.y + slope_.y * inverse_wavelength,
            std::clamp(origin_.slab + slope_.slab * inverse_wavelength, 0.0, last_slab_)};
  }

 private:
  bool conjugated_;
  Placement origin_;
  Placement slope_;
  double last_slab_;
};

}  // namespace uvsplat::raster
