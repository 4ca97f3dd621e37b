#pragma once

#include <memory>

#include "compute/methods/projection/convolver.hpp"

namespace uvsplat::projection {

struct GridderParts {
  std::unique_ptr<Convolver> convolver;
  std::shared_ptr<const BeamPatterns> beams;  ///< Null exactly where the plan is even.
  bool fill_cache = false;  ///< Make the cached kernels at once, and not on first use.
};

/// Grids each sample with its own kernel, one plane of the plan's stack at a time.
std::unique_ptr<Gridder> make_projection_gridder(const ProjectionPlan& plan,
                                                 const SampleSet& samples, GridderParts parts,
                                                 const RunContext& context);

}  // namespace uvsplat::projection
