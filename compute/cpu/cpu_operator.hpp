#pragma once

#include <memory>
#include <span>

#include "engine/ops/kernels/plan.hpp"
#include "engine/ops/measurement_operator.hpp"

namespace uvsplat::cpu {

inline constexpr double least_epsilon = 1e-10;

/// For callers with arrays of their own. What it points to must outlive the operator.
struct Extensions {
  /// Unless it is empty: each pixel's n − 1, within the plan's range, or NaN off the sky.
  std::span<const double> n_table;
  /// In double precision, prediction() leaves here what rounding to floats took from it.
  std::vector<BulkVector<Complex>>* prediction_remainders = nullptr;
};

/// W-stacking on a CpuBackend's images. An epsilon below what floats can reach is met in double
/// precision, and then the images have remainders.
std::unique_ptr<MeasurementOperator> make_operator(const ImagingPlan& plan,
                                                   const SampleSet& samples,
                                                   const RunContext& context,
                                                   const Extensions& extensions = {});

CostModel cost_model(double epsilon);

}  // namespace uvsplat::cpu
