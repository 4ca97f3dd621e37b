#pragma once

#include "compute/methods/towers/tower_plan.hpp"

namespace uvsplat::cpu {

/// W-stacking in towers, on a CpuBackend's images.
std::unique_ptr<MeasurementOperator> make_tower_operator(const TowerPlan& plan,
                                                         const SampleSet& samples,
                                                         const RunContext& context);

}  // namespace uvsplat::cpu
