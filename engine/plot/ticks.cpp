#include "engine/plot/ticks.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// Zero, then the powers of ten, then their round multiples: the order of preference.
std::vector<double> logarithmic_candidates(const Stretch& stretch) {
  const double largest = std::max(std::abs(stretch.low), std::abs(stretch.high));
  const int top = static_cast<int>(std::floor(std::log10(largest)));
  std::vector<double> candidates{0};
  for (const double mantissa : {1, 5, 2}) {
    for (int exponent = top; exponent > top - 8; --exponent) {
      candidates.push_back(mantissa * std::pow(10.0, exponent));
      candidates.push_back(-candidates.back());
    }
  }
  return candidates;
}

std::vector<double> keep_spaced(const std::vector<double>& candidates, const Stretch& stretch,
                                double gap) {
  std::vector<double> ticks;
  for (const double candidate : candidates) {
    const auto crowds = [&](double tick) {
      return std::abs(stretch.fraction(tick) - stretch.fraction(candidate)) < gap;
    };
    if (candidate < stretch.low || candidate > stretch.high) continue;
    if (std::ranges::none_of(ticks, crowds)) ticks.push_back(candidate);
  }
  std::ranges::sort(ticks);
  return ticks;
}

}  // namespace

double round_step(double span, double intervals) {
  const double min_step = span / intervals;
  const double decade = std::pow(10.0, std::floor(std::log10(min_step)));
  for (const double mantissa : {1, 2, 5}) {
    if (mantissa * decade >= min_step * (1 - 1e-9)) return mantissa * decade;
  }
  return 10 * decade;
}

std::vector<double> multiples_between(double low, double high, double step) {
  std::vector<double> values;
  const double first = std::ceil(low / step - 1e-9);
  for (int i = 0; first + i <= high / step + 1e-9; ++i) values.push_back((first + i) * step);
  return values;
}

std::vector<double> stretch_ticks(const Stretch& stretch, double gap) {
  const double span = stretch.high - stretch.low;
  const auto even =
      multiples_between(stretch.low, stretch.high, round_step(span, std::max(2.5, 0.5 / gap)));
  const bool nearly_linear = std::abs(stretch.fraction(stretch.low + span / 2) - 0.5) < 0.15;
  if (!nearly_linear) {
    auto ticks = keep_spaced(logarithmic_candidates(stretch), stretch, gap);
    if (ticks.size() >= 3) return ticks;
  }
  return keep_spaced(even, stretch, gap);
}

std::string tick_label(double value) {
  return fmt::format("{}{:.9g}", value < 0 ? "−" : "", std::abs(value));
}

DisplayUnit angle_unit_for(double largest_rad) {
  if (largest_rad >= 2 * degree_rad) return {"deg", degree_rad};
  if (largest_rad >= 180 * arcsec_rad) return {"arcmin", 60 * arcsec_rad};
  if (largest_rad >= arcsec_rad) return {"arcsec", arcsec_rad};
  if (largest_rad >= 1e-3 * arcsec_rad) return {"mas", 1e-3 * arcsec_rad};
  return {"µas", 1e-6 * arcsec_rad};
}

DisplayUnit brightness_unit_for(double largest, std::string_view unit) {
  const std::string lowered = lower_case(unit);
  if (!lowered.starts_with("jy")) return {std::string(unit)};
  const std::string name = "Jy" + lowered.substr(2);
  if (largest >= 1e7) return {"M" + name, 1e6};
  if (largest >= 1e4) return {"k" + name, 1e3};
  if (largest >= 1 || largest == 0) return {name};
  if (largest >= 1e-3) return {"m" + name, 1e-3};
  if (largest >= 1e-6) return {"µ" + name, 1e-6};
  return {"n" + name, 1e-9};
}

}  // namespace uvsplat
