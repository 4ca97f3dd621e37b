#pragma once

#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

enum class LocalRmsMethod { rms, rms_with_min };

/// Where the local noise comes from, and how much it counts.
struct LocalRmsSettings {
  LocalRmsMethod method = LocalRmsMethod::rms;
  double strength = 1;                      ///< The power of the noise that peaks are divided by.
  std::filesystem::path image;              ///< A map of the noise, in place of a measured one.
  std::shared_ptr<const HostImage> pixels;  ///< That map, once it is read.

  bool operator==(const LocalRmsSettings&) const = default;
};

/// While an automatic mask is being made: whether a cycle goes on inside the mask so far.
enum class MajorIterationMode {
  single,
  dual,  ///< It does, by another `mgain`.
  full,  ///< It does, down to the threshold.
};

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
  LocalRmsSettings local_rms;  ///< Unused without `local_rms_beams`.
  /// As `auto_mask_sigma`, as a flux. The higher level counts.
  double auto_mask_jy = 0;
  /// The most cycles inside the automatic mask, which then stays as it was first made.
  std::optional<int> auto_mask_nmiter;
  MajorIterationMode mode = MajorIterationMode::single;
  /// The first cycle leaves (1 − mgain) to this power, and the second has half the boost.
  double mgain_boosting = 1;
  bool skips_final_iteration = false;  ///< The last residual is the minor cycle's own.
  double border_percent = 0;           ///< Of the width and the height, kept free of components.
  std::optional<double> horizon_rad;   ///< So is this much above the horizon.

  bool has_auto_mask() const { return auto_mask_sigma > 0 || auto_mask_jy > 0; }
  bool operator==(const CleanSettings&) const = default;
};

inline constexpr double default_local_rms_beams = 25;

/// The noise threshold that goes with an automatic mask, where none is given.
double default_sigma_under(double auto_mask_sigma);

/// Rising, and each once.
std::vector<double> in_order(std::vector<double> scales);
std::string_view name_of(ScaleShape shape);
std::string_view name_of(LocalRmsMethod method);
std::string_view name_of(MajorIterationMode mode);
// These throw UsageError.
ScaleShape parse_scale_shape(std::string_view text);
LocalRmsMethod parse_local_rms_method(std::string_view text);
MajorIterationMode parse_major_iteration_mode(std::string_view text);

/// Throws a UsageError that names the option which is out of range.
void validate(const CleanSettings& settings);

}  // namespace uvsplat
