#pragma once

#include <array>
#include <vector>

namespace uvsplat::mri {

using Vector = std::array<double, 3>;

inline double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline Vector difference(const Vector& a, const Vector& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

/// The points x with normal · x ≤ distance. The normal has length 1.
struct HalfSpace {
  Vector normal{};
  double distance = 0;
};

/// A convex polygon or polyhedron around the origin, which starts as a box and is cut down.
class ConvexCell {
 public:
  ConvexCell(std::size_t axes, const Vector& low, const Vector& high);

  void cut(const HalfSpace& kept);
  /// The distance of the farthest corner.
  double radius() const;
  /// Of a polygon, its area.
  double volume() const;

 private:
  struct Face {
    std::vector<Vector> corners;
    double distance = 0;
  };

  bool flat_;
  std::vector<Face> faces_;
};

}  // namespace uvsplat::mri
