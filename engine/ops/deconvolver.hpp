#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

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

/// How the planes of a set belong together. They are laid out as [channel or term][product], and
/// the products of a channel share a PSF.
struct Joining {
  int products = 1;
  /// Each channel's share of the whole weight. With Taylor terms it is unused.
  std::vector<double> channel_weights{1};
  /// Channels × channels, by rows: it turns a component's fluxes into their smooth fit. Empty for
  /// none.
  std::vector<double> spectral_fit;
  /// For T Taylor terms, the 2T − 1 PSFs whose weights were multiplied by ((ν − ν₀)/ν₀)ᵏ. Residual
  /// t has weights of power t, and model t holds that power's coefficients. Empty for channels.
  std::vector<const Image*> psf_moments;
  /// Seek peaks in the root of the channels' mean square, and not in their mean.
  bool squared = false;
  /// The products in which peaks are sought, rising; empty for all. Components go to all of them.
  std::vector<int> linked;
  /// For each channel, the average that it is cleaned as a part of; empty where there are none.
  std::vector<int> averaged_into;

  /// `linked`, or all the products.
  std::vector<int> searched_products() const;
};

enum class ScaleShape { tapered_quadratic, gaussian };

/// The sizes of multi-scale CLEAN's components. Names and meanings are WSClean's.
struct Multiscale {
  bool enabled = false;
  std::vector<double> scales;  ///< In pixels; empty to choose them from the beam.
  double bias = 0.6;
  int max_scales = 0;  ///< Of those that are chosen; 0 for no limit.
  ScaleShape shape = ScaleShape::tapered_quadratic;
  /// The fringe spacing of the longest baseline, which anchors the chosen scales and their bias.
  /// With 0, the PSF's width stands in for it.
  double beam_pixels = 0;

  bool operator==(const Multiscale&) const = default;
};

/// What to do at a negative peak. Of joined products, the first one's sign counts.
enum class Negatives { allow, skip, stop };

struct ScaleComponent {
  int x = 0;
  int y = 0;
  double scale = 0;         ///< In pixels; 0 for a point.
  std::vector<float> flux;  ///< For each plane, over the whole component.
};

struct MinorCycleSettings {
  double gain = 0.1;
  double threshold_jy = 0;  ///< Stop once no magnitude is above this.
  int max_components = 0;
  const Image* mask = nullptr;           ///< Components go only where it is not zero.
  const Image* search_weight = nullptr;  ///< Multiplies the residual when peaks are sought.
  Negatives negatives = Negatives::allow;
  Joining joining;
  Multiscale multiscale;
  /// For multi-scale CLEAN under an automatic mask: only these places, each at its own scale.
  const std::vector<ScaleComponent>* only_at = nullptr;
  /// If set, components go only where `mask` admits a pixel that starts above the threshold. It
  /// makes the mask of those, which a cycle that lists them all can do without.
  std::function<const Image&()> only_above;
  /// Leave the residuals as those of the models, as far as the PSF tells.
  bool keeps_residuals = false;

  /// Puts that mask in the place of both, while the residuals are still as they were.
  void mask_only_above();
};

enum class MinorCycleStop {
  threshold,
  component_limit,
  /// Going on needs the whole residual, which a major cycle computes sooner than the deconvolver.
  needs_residual,
  /// The peak rose far above the lowest that it had reached, or is not finite.
  diverged,
  negative,
};

struct MinorCycleResult {
  MinorCycleStop stop = MinorCycleStop::threshold;
  int components = 0;  ///< One an iteration, even where it falls on an earlier one.
  std::vector<ScaleComponent>
      taken;  ///< From multi-scale CLEAN only; otherwise the model says it all.
};

/// Moves flux from residual images into model images, knowing only the PSF.
class Deconvolver {
 public:
  virtual ~Deconvolver() = default;

  /// Runs one minor cycle, adding to the models. The residuals are its working space: unless it is
  /// asked to keep them, they need not match the models afterwards.
  virtual MinorCycleResult run(std::span<const CleanPlane> planes,
                               const MinorCycleSettings& settings, const RunContext& context) = 0;
  /// For multi-scale CLEAN, the highest peak at any scale, as the threshold is compared with it.
  virtual std::optional<double> peak_over_scales(std::span<const CleanPlane> /*planes*/,
                                                 const MinorCycleSettings& /*settings*/,
                                                 const RunContext& /*context*/) {
    return {};
  }
};

}  // namespace uvsplat
