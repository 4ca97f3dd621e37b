#include "engine/imaging/clean_settings.hpp"

#include <cmath>
#include <string_view>

#include <fmt/core.h>

#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

void require_not_negative(std::string_view option, double value) {
  if (value >= 0 && std::isfinite(value)) return;
  throw UsageError(fmt::format("{} is {:g}; it must be 0 or more", option, value));
}

void require_fraction(std::string_view option, double value, double usual) {
  if (value > 0 && value <= 1) return;
  throw UsageError(fmt::format("{} is {:g}; it must be above 0 and at most 1, such as {:g}", option,
                               value, usual));
}

}  // namespace

void validate(const CleanSettings& settings) {
  require_not_negative("--niter", settings.niter);
  require_not_negative("--nmiter", settings.nmiter);
  require_fraction("--gain", settings.gain, CleanSettings().gain);
  require_fraction("--mgain", settings.mgain, CleanSettings().mgain);
  require_not_negative("--threshold", settings.threshold_jy);
  require_not_negative("--auto-threshold", settings.auto_threshold_sigma);
}

}  // namespace uvsplat
