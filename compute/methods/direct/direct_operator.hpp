#pragma once

#include <memory>

#include "engine/ops/kernels/plan.hpp"
#include "engine/ops/measurement_operator.hpp"

namespace uvsplat {

/// Rounding a phase of thousands of turns to a double leaves not much less than this.
inline constexpr double min_direct_epsilon = 1e-10;

/// A plan with no kernel, grid or w-planes, so that no field is too wide for it.
ImagingPlan make_direct_plan(const ImageGeometry& geometry, const SampleExtent& extent,
                             double epsilon);

/// The Fourier sum itself, in double precision, on a CpuBackend's images. They have remainders
/// where the epsilon is below what floats can reach.
std::unique_ptr<MeasurementOperator> make_direct_operator(const ImagingPlan& plan,
                                                          const SampleSet& samples);

/// About how long one adjoint takes on the present threads. The first call times the inner loop,
/// for a few milliseconds.
double direct_seconds(const ImagingPlan& plan);
double direct_bytes(const ImagingPlan& plan);

}  // namespace uvsplat
