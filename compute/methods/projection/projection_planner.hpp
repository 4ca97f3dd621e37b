#pragma once

#include <limits>
#include <vector>

#include "compute/methods/method_plan.hpp"
#include "compute/methods/projection/projection_plan.hpp"

namespace uvsplat::projection {

/// What one gridder on one device can do with kernels. Prices are in its CostModel's unit.
struct ConvolverModel {
  double tap = 0;
  double sample = 0;  ///< For each plane that it is gridded on.
  double flushed_cell = 0;
  double batch = 0;
  double table_entry = 0;
  double table_point = 0;  ///< Of the transforms that make the tables.
  double set = 0;
  double sorted_sample = 0;
  double start = 0;  ///< Compiling shaders and planning transforms.

  int tile_cells = 0;
  double good_set_bytes = 0;
  int max_table_side = std::numeric_limits<int>::max();
  double max_plane_bytes = std::numeric_limits<double>::infinity();
  bool coarse_filter = false;  ///< Whether interpolation may have weights of only 8 bits.
};

struct ProjectionRequest : OperatorRequest {
  bool stacked = false;           ///< Leave the w-term to w-stacking.
  std::vector<double> typical_w;  ///< |w| of an even sample of the samples; not empty.
  int patterns = 0;
  double reach_wavelengths = 0;  ///< Of the widest pattern.
};

struct PricedPlan {
  ProjectionPlan plan;
  double cost = 0;
  double setup_cost = 0;
  double kernel_bytes = 0;  ///< Those in the cache.
  double mean_taps = 0;
};

PricedPlan price(const ProjectionPlan& plan, const ProjectionRequest& request,
                 const CostModel& transform, const ConvolverModel& convolver);

/// The cheapest plan within the epsilon, at the worst place in the image. Throws UsageError for
/// options that do not apply, and ResourceError if the widest kernel does not fit.
PricedPlan plan_kernels(const ProjectionRequest& request, const CostModel& transform,
                        const ConvolverModel& convolver);

}  // namespace uvsplat::projection
