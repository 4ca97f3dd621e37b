#pragma once

#include "engine/ops/deconvolver.hpp"

// The plain minor cycles for a CpuBackend's images.

namespace uvsplat::cpu {

MinorCycleResult run_hogbom(const CleanPlane& plane, const MinorCycleSettings& settings,
                            const RunContext& context);

/// Clark's CLEAN with the whole PSF as its patch, which on a processor costs no more than a part.
MinorCycleResult run_clark(const CleanPlane& plane, const MinorCycleSettings& settings,
                           const RunContext& context);

}  // namespace uvsplat::cpu
