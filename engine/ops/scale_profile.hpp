#pragma once

#include <algorithm>
#include <cmath>

#include "engine/core/units.hpp"
#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// The shape of a multi-scale component (Offringa and Smirnov 2017). Lengths are in pixels.
struct ScaleProfile {
  double scale = 0;  ///< 0 for a point.
  ScaleShape shape = ScaleShape::tapered_quadratic;

  /// It is zero from here on.
  double radius() const {
    if (scale == 0) return 0;
    return shape == ScaleShape::gaussian ? 5 * sigma() : std::min(scale / 2 + 1, scale);
  }

  /// 1 at the centre. A component is this, scaled so that its pixels add up to its flux.
  double operator()(double distance) const {
    if (distance >= radius()) return distance == 0 ? 1 : 0;
    if (shape == ScaleShape::gaussian) return std::exp(-0.5 * std::pow(distance / sigma(), 2));
    return (1 - std::pow(distance / scale, 2)) * 0.5 * (1 + std::cos(pi * distance / radius()));
  }

  /// The full width at half maximum of the Gaussian that stands for it in a list of sources.
  double gaussian_fwhm() const { return std::sqrt(8 * std::log(2)) * sigma(); }

 private:
  double sigma() const { return 3.0 / 16 * scale; }
};

}  // namespace uvsplat
