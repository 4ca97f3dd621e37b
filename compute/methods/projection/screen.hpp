#pragma once

#include <cstdint>
#include <vector>

#include "compute/methods/projection/projection_plan.hpp"
#include "engine/sky/beam_patterns.hpp"

namespace uvsplat::projection {

/// Plane p's screen is amplitude · exp(−2πi · p · step_phase / 2³²).
struct ScreenPoint {
  float amplitude = 0;
  std::uint32_t step_phase = 0;
};

/// The image-plane function whose transforms are one pattern's kernels, as [along v][along u].
/// Point j of an axis lies at −j / period cycles a cell, and j starts at 0 if the plan is even, and
/// otherwise at −screen_reach. `beams` may be null.
std::vector<ScreenPoint> make_screen(const ProjectionPlan& plan, const BeamPatterns* beams,
                                     int pattern);

}  // namespace uvsplat::projection
