#pragma once

#include <memory>

#include "compute/methods/method_plan.hpp"
#include "compute/methods/projection/convolver.hpp"

namespace uvsplat::projection {

/// Grids each sample of one product with its own kernel, one plane of the plan's stack at a time.
std::unique_ptr<Gridder> make_projection_gridder(const ProjectionPlan& plan,
                                                 const OperatorRequest& request,
                                                 std::size_t product,
                                                 std::unique_ptr<Convolver> convolver,
                                                 const RunContext& context);

}  // namespace uvsplat::projection
