#pragma once

#include <memory>

#include "engine/ops/gridder.hpp"

namespace uvsplat {

/// The operator that grids and transforms `plane_count` w-planes, a few at a time. Several products
/// share the gridder, the grid and the transform.
std::unique_ptr<MeasurementOperator> make_w_stacking(int plane_count,
                                                     std::unique_ptr<Gridder> gridder,
                                                     std::unique_ptr<GridTransform> transform,
                                                     int products = 1);

}  // namespace uvsplat
