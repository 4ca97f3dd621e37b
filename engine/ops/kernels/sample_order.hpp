#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/core/run_context.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat {

inline constexpr int tile_bits = 9;
inline constexpr int tile_pixels = 1 << tile_bits;
inline constexpr int max_run_samples = 64;

/// Where a sample's kernel starts, in pixels, and its slab of w, with the fractions beyond them.
struct Placement {
  double x = 0;  ///< Along v.
  double y = 0;  ///< Along u.
  double slab = 0;
};

/// How a gridder groups a plan's cells: into square pixels, those into bins whose samples are
/// handled together, and those into tiles.
struct Binning {
  Binning(const ImagingPlan& plan, int cells_per_pixel, int pixels_per_bin);

  int pixel_cells;
  int bin_pixels;            ///< A power of two.
  Placement origin;          ///< Of a sample with u = v = w = 0.
  Placement per_wavelength;  ///< Along v, u and w.
  int origin_pixel;          ///< The pixel, along both axes, that begins with cell 0.
  int slabs;

  int cell(int pixel) const { return pixel_cells * (pixel - origin_pixel); }
};

/// A row's samples lie along a line, scaled by their inverse wavelengths.
class RowPlacer {
 public:
  RowPlacer(const Binning& binning, const Uvw& baseline_m)
      : sign_(baseline_m.w < 0 ? -1 : 1),
        origin_(binning.origin),
        slope_{sign_ * baseline_m.v * binning.per_wavelength.x,
               sign_ * baseline_m.u * binning.per_wavelength.y,
               sign_ * baseline_m.w * binning.per_wavelength.slab},
        last_slab_(binning.slabs - 0x1p-38) {}

  /// −1 where the row is conjugated to make w positive.
  double sign() const { return sign_; }
  const Placement& slope() const { return slope_; }
  Placement operator()(double inverse_wavelength) const {
    return {origin_.x + slope_.x * inverse_wavelength, origin_.y + slope_.y * inverse_wavelength,
            std::min(std::max(origin_.slab + slope_.slab * inverse_wavelength, 0.0), last_slab_)};
  }

 private:
  double sign_;
  Placement origin_;
  Placement slope_;
  double last_slab_;
};

/// Neighbouring channels of one row that fall in one bin. Sorting these, not single samples, is
/// several times less work.
struct ChannelRun {
  std::uint32_t address;  ///< From the top: slab, and the row and column of the bin in its tile.
  std::uint8_t tile_x;
  std::uint8_t tile_y;
  std::uint16_t count;
  std::uint32_t chunk;
  std::uint32_t first;  ///< Its first sample's index in the chunk.

  /// The bin's first pixel.
  int x() const { return tile_x * tile_pixels + static_cast<int>(address % tile_pixels); }
  int y() const {
    return tile_y * tile_pixels + static_cast<int>(address / tile_pixels % tile_pixels);
  }
  int slab() const { return static_cast<int>(address >> 2 * tile_bits); }
  int tile() const { return tile_y << 8 | tile_x; }
};

/// Every kept sample, by tile and then by address. Ties stay in the input's order, so the result
/// depends neither on the threads nor on how the input was cut into chunks.
BulkVector<ChannelRun> sort_samples(const SampleSet& samples, const Binning& binning,
                                    const RunContext& context);

/// About how many runs sort_samples() would find if no row were wholly dropped. It is quick.
double estimate_runs(const SampleSet& samples, const Binning& binning);

}  // namespace uvsplat
