#pragma once

#include <span>

#include "compute/methods/towers/tower_plan.hpp"

namespace uvsplat::cpu {

inline constexpr int max_stretch_samples = 64;

/// Neighbouring channels of one row. The first and the last are kept, and a dropped one between
/// them lies between them on the grid too.
struct Stretch {
  std::uint32_t chunk : 25;
  std::uint32_t count : 7;
  std::uint32_t first;  ///< Its first sample's index in the chunk.
};

/// A row's place in the half plane for each unit of inverse wavelength: cells, and wavelengths of
/// w.
struct HalfPlaneRow {
  HalfPlaneRow(const ImagingPlan& grid, const Uvw& baseline_m)
      : sign(baseline_m.u > 0 ? -1 : 1),
        u(sign * baseline_m.u * grid.cells_per_u()),
        v(sign * baseline_m.v * grid.cells_per_v()),
        w(sign * baseline_m.w) {}

  double sign;  ///< −1 where the row is conjugated.
  double u;
  double v;
  double w;
};

struct Tower : TowerShape {
  std::span<const Stretch> stretches;
  double cost = 0;
};

struct TowerLayout {
  BulkVector<Stretch> stretches;
  std::vector<Tower> towers;  ///< The costliest first.
};

/// Sorts the kept samples by tile and by slab of w, and cuts each tile's slabs into the towers that
/// cost least. So a dense core gets many low towers, whose samples take one pass each, and a sparse
/// tile one tall one. The result depends neither on the threads nor on the chunks.
TowerLayout lay_out_towers(const TowerPlan& plan, const SampleSet& samples,
                           const RunContext& context);

/// About how many stretches there will be.
double estimate_stretches(const TowerPlan& plan, const SampleSet& samples);

}  // namespace uvsplat::cpu
