#pragma once

#include <cmath>
#include <cstddef>

namespace uvsplat {

struct Uvw {
  double u = 0;
  double v = 0;
  double w = 0;
};

/// n − 1 at r² = l² + m² ≤ 1, in a form that keeps its digits in microarcsecond fields.
inline double n_minus_1(double r_squared) {
  return -r_squared / (1 + std::sqrt(1 - r_squared));
}

inline constexpr int max_image_side = 65536;

/// The pixels of an image on the sky. x and y count from 0; east is towards small x.
struct ImageGeometry {
  int width = 0;
  int height = 0;
  double scale_rad = 0;

  int centre_x() const { return width / 2; }
  int centre_y() const { return height / 2; }
  double l(int x) const { return (centre_x() - x) * scale_rad; }
  double m(int y) const { return (y - centre_y()) * scale_rad; }
  double r_squared(int x, int y) const { return l(x) * l(x) + m(y) * m(y); }
  bool on_sky(int x, int y) const { return r_squared(x, y) < 1; }
  std::size_t pixels() const { return static_cast<std::size_t>(width) * height; }
  /// Samples with |u| or |v| of this many wavelengths or more do not fit on the grid.
  double uv_limit() const { return 0.5 / scale_rad; }

  bool operator==(const ImageGeometry&) const = default;
};

/// An elliptical Gaussian: full widths at half maximum, and the major axis's angle east of north.
struct Beam {
  double major_rad = 0;
  double minor_rad = 0;
  double position_angle_rad = 0;

  bool operator==(const Beam&) const = default;
};

}  // namespace uvsplat
