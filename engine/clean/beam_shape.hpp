#pragma once

#include "engine/core/geometry.hpp"

namespace uvsplat {

/// A beam in pixels: exp(−(xx·dx² + 2·xy·dx·dy + yy·dy²)) at an offset from its centre.
struct BeamShape {
  double xx = 0;
  double xy = 0;
  double yy = 0;

  double exponent(double dx, double dy) const {
    return xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy;
  }
  double determinant() const { return xx * yy - xy * xy; }
  /// How far along each axis the ellipse on which the exponent is `level` reaches.
  double reach_x(double level) const { return std::sqrt(level * yy / determinant()); }
  double reach_y(double level) const { return std::sqrt(level * xx / determinant()); }
};

BeamShape shape_of(const Beam& beam, double scale_rad);
/// A width is infinite along an axis on which the shape does not fall.
Beam beam_of(const BeamShape& shape, double scale_rad);

}  // namespace uvsplat
