#pragma once

#include <functional>
#include <vector>

#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// The planes that are cleaned together.
struct CleanSet {
  std::vector<CleanPlane> planes;
  Joining joining;
  /// The major cycle: makes every residual that of the present models.
  std::function<void(const RunContext&)> update_residuals;
};

}  // namespace uvsplat
