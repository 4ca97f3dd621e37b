#pragma once

#include <memory>

#include "compute/methods/idg/idg_plan.hpp"
#include "compute/methods/idg/subgridder.hpp"

namespace uvsplat::idg {

/// Grids all the request's products, one w-layer at a time. Predictions are kept on the host.
std::unique_ptr<Gridder> make_gridder(OperatorRequest request, Plan plan,
                                      std::unique_ptr<Subgridder> subgridder,
                                      const RunContext& context);

}  // namespace uvsplat::idg
