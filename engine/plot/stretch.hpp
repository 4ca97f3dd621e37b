#pragma once

#include <array>
#include <string_view>

#include "engine/plot/image_levels.hpp"

namespace uvsplat {

enum class StretchKind { linear, log, sqrt, asinh };
inline constexpr std::array stretch_kinds{StretchKind::linear, StretchKind::log, StretchKind::sqrt,
                                          StretchKind::asinh};

std::string_view name_of(StretchKind kind);

/// Maps pixel values from `low` to `high`, which is greater, onto fractions of a colour map.
struct Stretch {
  StretchKind kind = StretchKind::linear;
  double low = 0;
  double high = 1;
  /// Log and asinh are close to linear within this distance of `low` and of `centre` respectively.
  double softening = 1e-3;
  double centre = 0;

  /// The stretch's own function, which fraction() scales to run from 0 to 1.
  double curve(double value) const;
  /// From 0 to 1; values beyond the limits are clamped.
  double fraction(double value) const;
  /// The inverse of fraction().
  double value(double fraction) const;
};

/// Limits and softening that leave the noise dark, and show faint and bright emission together.
Stretch automatic_stretch(const ImageLevels& levels, StretchKind kind = StretchKind::asinh);

}  // namespace uvsplat
