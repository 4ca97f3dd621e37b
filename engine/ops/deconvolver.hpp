#pragma once

#include <span>

#include "engine/core/run_context.hpp"
#include "engine/ops/backend.hpp"

namespace uvsplat {

/// One member of the set that is cleaned together. All three images have one geometry.
struct CleanPlane {
  const Image& psf;  ///< 1 at the centre pixel.
  Image& residual;
  Image& model;
};

/// The one plane that a single-image deconvolver is given.
const CleanPlane& only_plane(std::span<const CleanPlane> planes);

struct MinorCycleSettings {
  double gain = 0.1;
  double threshold_jy = 0;  ///< Stop once no magnitude is above this.
  int max_components = 0;
  const Image* mask = nullptr;  ///< Components go only where it is not zero.
};

enum class MinorCycleStop {
  threshold,
  component_limit,
  /// Going on needs the whole residual, which a major cycle computes sooner than the deconvolver.
  needs_residual,
  /// The peak rose far above the lowest that it had reached, or is not finite.
  diverged,
};

struct MinorCycleResult {
  MinorCycleStop stop = MinorCycleStop::threshold;
  int components = 0;  ///< One an iteration, even where it falls on an earlier one.
};

/// Moves flux from residual images into model images, knowing only the PSF.
class Deconvolver {
 public:
  virtual ~Deconvolver() = default;

  /// Runs one minor cycle, adding to the models. The residuals are its working space: they need not
  /// match the models afterwards, as the major cycle replaces them.
  virtual MinorCycleResult run(std::span<const CleanPlane> planes,
                               const MinorCycleSettings& settings, const RunContext& context) = 0;
};

}  // namespace uvsplat
