#pragma once

#include <memory>

#include "compute/methods/idg/idg_plan.hpp"
#include "compute/methods/idg/subgridder.hpp"
#include "engine/ops/product_operators.hpp"

namespace uvsplat::idg {

/// The operators that grid and transform one w-layer at a time. Predictions are kept on the host.
std::unique_ptr<ProductOperators> make_operators(Problem problem, Plan plan,
                                                 std::unique_ptr<Subgridder> subgridder,
                                                 std::unique_ptr<GridTransform> transform,
                                                 const RunContext& context);

}  // namespace uvsplat::idg
