#pragma once

#include <optional>

#include "compute/methods/towers/periodic_field.hpp"
#include "compute/methods/towers/plane_sets.hpp"
#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat::cpu {

inline constexpr IndexRange tower_supports{4, 10};
/// A sample's place in its tower has this many bits after the point.
inline constexpr int tower_fraction_bits = 21;
/// How many towers each thread finishes before they are added to the half plane.
inline constexpr int towers_a_thread = 8;

/// The samples of one tile of the uv plane that have about the same w. They are gridded onto a few
/// small planes of their own, which small transforms bring to w = 0.
struct TowerShape {
  CellBox cells;     ///< Those that the samples' kernels touch.
  CellBox reach;     ///< Those that they touch at w = 0.
  int length_u = 0;  ///< Of the transforms.
  int length_v = 0;
  double w = 0;  ///< At its centre.
  const PlaneSet* set = nullptr;

  int passes() const { return (set->planes + tower_slots - 1) / tower_slots; }
};

/// W-stacking for each tile of the half plane u ≥ 0 apart, and then one large transform.
struct TowerPlan {
  ImagingPlan grid;  ///< Its planes are only those of the tallest tower that there can be.
  int tile_cells = 0;
  std::vector<PlaneSet> sets;
  PeriodicField field_u;
  PeriodicField field_v;
  double half_n_range = 0;  ///< Of n over the image.
  double least_n = 1;       ///< In the padded field.
  double cost = 0;          ///< Of one adjoint, as in cost_model().
  double sample_cost = 0;   ///< The part of that which grows with the samples.
  double bytes = 0;         ///< Of the half plane and the threads' towers.

  /// The range of w that one pass over the samples spans.
  double slab_w() const;
  /// The most that one tower spans.
  double max_range_w() const { return 2 * sets.back().reach / half_n_range; }
  TowerShape shape(const CellBox& cells, double min_w, double max_w) const;
  double cost_of(const TowerShape& shape, double samples) const;
};

/// The cheapest within the epsilon. There is none where the field nears the horizon, where a screen
/// spreads a sample over thousands of cells, or where floats cannot reach the epsilon.
std::optional<TowerPlan> make_tower_plan(const ImageGeometry& geometry, const SampleExtent& extent,
                                         double epsilon);

std::string describe(const TowerPlan& plan);

}  // namespace uvsplat::cpu
