#include "engine/plot/stretch.hpp"

#include <algorithm>
#include <cmath>

namespace uvsplat {
namespace {

double inverse_curve(const Stretch& stretch, double height) {
  switch (stretch.kind) {
    case StretchKind::log:
      return stretch.low + stretch.softening * std::expm1(height);
    case StretchKind::sqrt:
      return stretch.low + height * height;
    case StretchKind::asinh:
      return stretch.centre + stretch.softening * std::sinh(height);
    case StretchKind::linear:
      break;
  }
  return height;
}

}  // namespace

std::string_view name_of(StretchKind kind) {
  constexpr std::array<std::string_view, stretch_kinds.size()> names{"linear", "log", "sqrt",
                                                                     "asinh"};
  return names.at(static_cast<int>(kind));
}

double Stretch::curve(double value) const {
  switch (kind) {
    case StretchKind::log:
      return std::log1p((value - low) / softening);
    case StretchKind::sqrt:
      return std::sqrt(value - low);
    case StretchKind::asinh:
      return std::asinh((value - centre) / softening);
    case StretchKind::linear:
      break;
  }
  return value;
}

double Stretch::fraction(double value) const {
  const double bottom = curve(low);
  return (curve(std::clamp(value, low, high)) - bottom) / (curve(high) - bottom);
}

double Stretch::value(double fraction) const {
  return inverse_curve(*this, std::lerp(curve(low), curve(high), fraction));
}

Stretch automatic_stretch(const ImageLevels& levels, StretchKind kind) {
  if (levels.maximum <= levels.minimum) {
    const double margin = levels.maximum == 0 ? 1 : std::abs(levels.maximum);
    const double low = levels.maximum == 0 ? 0 : levels.maximum - margin;
    return {kind, low, levels.maximum + margin, 10 * margin, levels.maximum};
  }
  Stretch stretch{.kind = kind, .high = levels.maximum, .centre = levels.median};
  // Negative noise and sidelobes would take colours from the sources, so they are cut off unless
  // they are the main feature.
  const bool mainly_negative = levels.median - levels.minimum > levels.maximum - levels.median;
  stretch.low = mainly_negative ? levels.minimum
                                : std::max(levels.minimum, levels.median - 2.5 * levels.noise);
  // Most of a jet's pixels are faint and most of a disc's are bright. Bending the curve near the
  // typical one spreads the colours over either, and the curve straightens as that nears the peak.
  const double range = stretch.high - stretch.low;
  const double bend = levels.emission * (0.5 + 6 * levels.emission / range);
  stretch.softening = std::max({4 * levels.noise, bend, 1e-5 * range});
  return stretch;
}

}  // namespace uvsplat
