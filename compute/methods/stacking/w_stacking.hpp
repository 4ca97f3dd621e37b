#pragma once

#include <memory>

#include "engine/ops/product_gridder.hpp"
#include "engine/ops/product_operators.hpp"

namespace uvsplat {

/// The operator that grids and transforms `plane_count` w-planes, a few at a time.
std::unique_ptr<MeasurementOperator> make_w_stacking(int plane_count,
                                                     std::unique_ptr<Gridder> gridder,
                                                     std::unique_ptr<GridTransform> transform);

/// The same for several products, which share the gridder, the grid and the transform.
std::unique_ptr<ProductOperators> make_shared_w_stacking(int plane_count, int products,
                                                         std::unique_ptr<ProductGridder> gridder,
                                                         std::unique_ptr<GridTransform> transform);

}  // namespace uvsplat
