#pragma once

#include "compute/methods/projection/projection_planner.hpp"

namespace uvsplat::projection {

PricedPlan price(const ProjectionPlan& plan, const ProjectionRequest& request,
                 const CostModel& transform, const ConvolverModel& convolver);

}  // namespace uvsplat::projection
