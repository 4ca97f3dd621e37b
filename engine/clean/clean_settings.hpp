#pragma once

#include <limits>
#include <string_view>
#include <vector>

#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// How deep to clean. Names and meanings are WSClean's.
struct CleanSettings {
  int niter = 0;    ///< The most components, over all cycles.
  int nmiter = 20;  ///< The most major cycles; 0 for no limit.
  double gain = 0.1;
  /// The share of the peak that each cycle removes. At 1, a single cycle goes all the way.
  double mgain = 0.8;
  double threshold_jy = 0;
  /// A threshold in units of the residual's robust noise; 0 for none. The higher threshold counts.
  double auto_threshold_sigma = 0;
  /// The noise is taken to be no more than this, so that sidelobes do not pass for it.
  double max_noise_jy = std::numeric_limits<double>::infinity();
  /// Below this multiple of the noise, components go only where earlier ones are; 0 for no such
  /// mask.
  double auto_mask_sigma = 0;
  /// Weigh peaks against the noise in a window of this many beams; 0 for the whole image's.
  double local_rms_beams = 0;
  Negatives negatives = Negatives::allow;
  Multiscale multiscale;

  bool operator==(const CleanSettings&) const = default;
};

inline constexpr double default_local_rms_beams = 25;

/// The noise threshold that goes with an automatic mask, where none is given.
double default_sigma_under(double auto_mask_sigma);

/// Rising, and each once.
std::vector<double> in_order(std::vector<double> scales);
std::string_view name_of(ScaleShape shape);
/// Throws UsageError.
ScaleShape parse_scale_shape(std::string_view text);

/// Throws a UsageError that names the option which is out of range.
void validate(const CleanSettings& settings);

}  // namespace uvsplat
