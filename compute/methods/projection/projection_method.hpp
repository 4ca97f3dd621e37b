#pragma once

#include "compute/methods/method_plan.hpp"
#include "compute/methods/projection/fixed_tables.hpp"

namespace uvsplat {

/// W-projection, or with beams, AW-projection.
MethodPlan plan_projection(const OperatorRequest& request);
/// A-projection onto the planes of w-stacking.
MethodPlan plan_stacked_a_projection(const OperatorRequest& request);

bool can_project(const GridderEntry& gridder);

/// W-projection for a race: its kernels are made with the operator, and not on first use.
struct RacePlan {
  MethodPlan method;
  double mean_taps = 0;
  int w_planes = 0;  ///< Of the kernels.
};
RacePlan plan_projection_race(const OperatorRequest& request, projection::FixedTables fixed);

}  // namespace uvsplat
