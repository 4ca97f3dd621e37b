#pragma once

#include <memory>

#include "engine/ops/kernels/plan.hpp"
#include "engine/ops/measurement_operator.hpp"

namespace uvsplat::cpu {

inline constexpr double min_epsilon = 1e-10;

/// W-stacking on a CpuBackend's images. An epsilon below what floats can reach is met in double
/// precision, and then the images have remainders.
std::unique_ptr<MeasurementOperator> make_operator(const ImagingPlan& plan,
                                                   const SampleSet& samples,
                                                   const RunContext& context);

CostModel cost_model(double epsilon);

}  // namespace uvsplat::cpu
