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
  /// Where the noise is even, and so is measured; null for everywhere.
  const Image* noise_region = nullptr;
  /// The first plane's thermal noise over that of its residual, if the samples tell. May be empty.
  std::function<std::optional<double>(const RunContext&)> thermal_share;
};

}  // namespace uvsplat
