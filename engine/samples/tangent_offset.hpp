#pragma once

#include <cmath>

#include "engine/core/geometry.hpp"

namespace uvsplat {

/// The direction cosines of the central pixel of an image that lies off the phase centre, but in
/// its tangent plane.
struct TangentOffset {
  double l = 0;
  double m = 0;

  bool is_zero() const { return l == 0 && m == 0; }
  double n() const { return std::sqrt(1 - l * l - m * m); }
  /// The mean of how much more n curves here than at the phase centre.
  double curvature() const { return (1 + (l * l + m * m) / (2 * n() * n())) / n(); }
  /// The baseline that has nearly this one's fringes in an image about the phase centre.
  Uvw slanted(const Uvw& baseline) const {
    return {baseline.u - baseline.w * l / n(), baseline.v - baseline.w * m / n(),
            baseline.w * curvature()};
  }
  /// The phase that this leaves out, in turns for each wavelength of w, so far from the centre.
  double remainder(double east, double north) const {
    const double depth = n_minus_1((l + east) * (l + east) + (m + north) * (m + north));
    return depth - n_minus_1(l * l + m * m) + (l * east + m * north) / n() -
           curvature() * n_minus_1(east * east + north * north);
  }
  /// Where the phase centre is, in pixels from 0.
  double reference_x(const ImageGeometry& image) const {
    return image.centre_x() + l / image.scale_rad;
  }
  double reference_y(const ImageGeometry& image) const {
    return image.centre_y() - m / image.scale_rad;
  }
};

}  // namespace uvsplat
