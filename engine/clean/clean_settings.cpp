#include "engine/clean/clean_settings.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

void require_not_negative(std::string_view option, double value) {
  if (value >= 0 && std::isfinite(value)) return;
  throw UsageError(fmt::format("{} is {:g}; it must be 0 or more", option, value));
}

void require_fraction(std::string_view option, double value, double example) {
  if (value > 0 && value <= 1) return;
  throw UsageError(fmt::format("{} is {:g}; it must be above 0 and at most 1, such as {:g}", option,
                               value, example));
}

void validate(const Multiscale& multiscale) {
  require_fraction("--multiscale-scale-bias", multiscale.bias, Multiscale().bias);
  require_not_negative("--multiscale-max-scales", multiscale.max_scales);
  for (const double scale : multiscale.scales) {
    if (scale >= 0 && scale <= max_image_side) continue;
    throw UsageError(fmt::format(
        "--multiscale-scales has {:g}; give sizes from 0 to {} pixels, such as 0,5,12.5", scale,
        max_image_side));
  }
}

void validate_limits_of_area(const CleanSettings& settings) {
  require(
      settings.border_percent >= 0 && settings.border_percent < 50,
      fmt::format("--clean-border is {:g}; it must be a percentage from 0 to below 50, such as 5",
                  settings.border_percent));
  require(std::abs(settings.horizon_rad.value_or(0)) < pi / 2,
          "--horizon-mask leaves nothing to clean at 90deg; give a smaller angle, such as 10deg");
}

void validate_cycle_controls(const CleanSettings& settings) {
  require_not_negative("--abs-auto-mask", settings.auto_mask_jy);
  require(settings.auto_mask_jy == 0 || settings.auto_mask_jy > settings.threshold_jy,
          "--abs-auto-mask must be above --threshold, as in --abs-auto-mask 5mJy --threshold 1mJy");
  require_not_negative("--auto-mask-nmiter", settings.auto_mask_nmiter.value_or(0));
  require(settings.mgain_boosting > 0 && std::isfinite(settings.mgain_boosting),
          fmt::format("--mgain-boosting is {:g}; it must be above 0, such as 1.2, or 1 for none",
                      settings.mgain_boosting));
  require(settings.local_rms.strength >= 0 && settings.local_rms.strength <= 1,
          fmt::format("--local-rms-strength is {:g}; it must be from 0 to 1, such as 0.5",
                      settings.local_rms.strength));
}

}  // namespace

double default_sigma_under(double auto_mask_sigma) {
  return std::min(1.0, auto_mask_sigma / 2);
}

std::vector<double> in_order(std::vector<double> scales) {
  std::ranges::sort(scales);
  scales.erase(std::unique(scales.begin(), scales.end()), scales.end());
  return scales;
}

std::string_view name_of(ScaleShape shape) {
  return shape == ScaleShape::gaussian ? "gaussian" : "tapered-quadratic";
}

ScaleShape parse_scale_shape(std::string_view text) {
  for (const ScaleShape shape : {ScaleShape::tapered_quadratic, ScaleShape::gaussian}) {
    if (lower_case(text) == name_of(shape)) return shape;
  }
  throw UsageError(fmt::format("'{}' is not tapered-quadratic or gaussian", printable(text)));
}

std::string_view name_of(LocalRmsMethod method) {
  return method == LocalRmsMethod::rms ? "rms" : "rms-with-min";
}

LocalRmsMethod parse_local_rms_method(std::string_view text) {
  for (const LocalRmsMethod method : {LocalRmsMethod::rms, LocalRmsMethod::rms_with_min}) {
    if (lower_case(text) == name_of(method)) return method;
  }
  throw UsageError(fmt::format("'{}' is not rms or rms-with-min", printable(text)));
}

std::string_view name_of(MajorIterationMode mode) {
  if (mode == MajorIterationMode::single) return "single";
  return mode == MajorIterationMode::dual ? "dual" : "full";
}

MajorIterationMode parse_major_iteration_mode(std::string_view text) {
  using enum MajorIterationMode;
  for (const MajorIterationMode mode : {single, dual, full}) {
    if (lower_case(text) == name_of(mode)) return mode;
  }
  throw UsageError(fmt::format("'{}' is not single, dual or full", printable(text)));
}

void validate(const CleanSettings& settings) {
  require_not_negative("--niter", settings.niter);
  require_not_negative("--nmiter", settings.nmiter);
  require_fraction("--gain", settings.gain, CleanSettings().gain);
  require_fraction("--mgain", settings.mgain, CleanSettings().mgain);
  require_not_negative("--threshold", settings.threshold_jy);
  require_not_negative("--auto-threshold", settings.auto_threshold_sigma);
  require_not_negative("--auto-mask", settings.auto_mask_sigma);
  if (settings.auto_mask_sigma > 0 && settings.auto_mask_sigma <= settings.auto_threshold_sigma) {
    throw UsageError(
        fmt::format("--auto-mask is {:g}; it must be above --auto-threshold, which is {:g}, as in "
                    "--auto-mask 4 --auto-threshold 1",
                    settings.auto_mask_sigma, settings.auto_threshold_sigma));
  }
  if (settings.local_rms_beams != 0 && !(settings.local_rms_beams >= 1)) {
    throw UsageError(
        fmt::format("--local-rms-window is {:g}; it must be at least 1 beam, such as {:g}",
                    settings.local_rms_beams, default_local_rms_beams));
  }
  validate(settings.multiscale);
  validate_limits_of_area(settings);
  validate_cycle_controls(settings);
}

}  // namespace uvsplat
