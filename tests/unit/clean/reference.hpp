#pragma once

#include "engine/core/host_image.hpp"
#include "engine/ops/deconvolver.hpp"

namespace uvsplat::test {

struct CleanProblem {
  HostImage psf;
  HostImage dirty;
};

struct Cleaned {
  MinorCycleResult result;
  HostImage model;
};

/// Point sources of both signs anywhere on the sky, and a little noise, seen with a PSF whose
/// sidelobes fill the image and have no symmetry to hide a flipped axis.
CleanProblem random_problem(const ImageGeometry& geometry, int sources, unsigned seed);

/// The dirty image less the model convolved with the PSF.
HostImage residual_of(const CleanProblem& problem, const HostImage& model);

/// Högbom's loop, on the host and as plain as can be.
Cleaned reference_hogbom(const CleanProblem& problem, const MinorCycleSettings& settings);

/// One minor cycle on the device.
Cleaned clean(Backend& backend, Deconvolver& deconvolver, const CleanProblem& problem,
              const MinorCycleSettings& settings, const RunContext& context = {});

}  // namespace uvsplat::test
