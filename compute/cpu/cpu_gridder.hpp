#pragma once

#include <memory>

#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat::cpu {

/// Threads sum the samples of a tile in a private buffer, and then add that to a CpuGrid<Real>.
/// `remainders` is as in Extensions.
template <class Real>
std::unique_ptr<Gridder> make_gridder(const ImagingPlan& plan, const SampleSet& samples,
                                      const RunContext& context,
                                      std::vector<BulkVector<Complex>>* remainders = nullptr);

}  // namespace uvsplat::cpu
