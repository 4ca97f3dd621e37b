#pragma once

#include <memory>

#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat::cpu {

/// Transforms between CpuGrid<Real> and CpuImage with FFTW, one axis at a time. It skips the
/// grid's empty rows, a model's empty rows, and the padding.
template <class Real>
std::unique_ptr<GridTransform> make_transform(const ImagingPlan& plan);

}  // namespace uvsplat::cpu
