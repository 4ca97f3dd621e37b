#pragma once

#include <memory>
#include <span>

#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat::cpu {

/// Transforms between CpuGrid<Real> and CpuImage with FFTW, one axis at a time. It skips the
/// grid's empty rows, a model's empty rows, and the padding. `n_table` is as in Extensions.
template <class Real>
std::unique_ptr<GridTransform> make_transform(const ImagingPlan& plan,
                                              std::span<const double> n_table = {});

}  // namespace uvsplat::cpu
