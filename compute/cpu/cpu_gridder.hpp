#pragma once

#include <memory>

#include "engine/kernels/plan.hpp"
#include "engine/ops/gridder.hpp"

namespace uvsplat::cpu {

/// Threads sum the samples of a tile in a private buffer, and then add that to a CpuGrid<Real>.
template <class Real>
std::unique_ptr<Gridder> make_gridder(const ImagingPlan& plan, const SampleSet& samples,
                                      const RunContext& context);

}  // namespace uvsplat::cpu
