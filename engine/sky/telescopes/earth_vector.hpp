#pragma once

#include <array>
#include <cmath>

namespace uvsplat {

/// Along the axes that are fixed to the Earth.
using EarthVector = std::array<double, 3>;

namespace earth {

inline double dot(const EarthVector& a, const EarthVector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline EarthVector cross(const EarthVector& a, const EarthVector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// x · a + y · b
inline EarthVector mix(double x, const EarthVector& a, double y, const EarthVector& b) {
  return {x * a[0] + y * b[0], x * a[1] + y * b[1], x * a[2] + y * b[2]};
}

/// The unit vector at right angles to both, or `fallback` where they are parallel.
inline EarthVector normal_to(const EarthVector& a, const EarthVector& b,
                             const EarthVector& fallback) {
  const EarthVector normal = cross(a, b);
  const double length = std::sqrt(dot(normal, normal));
  return length < 1e-12 ? fallback : mix(1 / length, normal, 0, normal);
}

}  // namespace earth

/// The unit vector towards a source, and the axes of its polarisation: X is north, and Y east.
struct Incidence {
  EarthVector towards{};
  EarthVector north{};
  EarthVector east{};
};

}  // namespace uvsplat
