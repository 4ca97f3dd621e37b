#pragma once

#include <memory>

#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat::cpu {

/// Threads sum the samples of a tile in a private buffer, and then add that to a CpuGrid: of
/// floats, or of doubles for an epsilon that floats do not reach.
std::unique_ptr<Gridder> make_gridder(const ImagingPlan& plan, const SampleSet& samples,
                                      const RunContext& context);

}  // namespace uvsplat::cpu
