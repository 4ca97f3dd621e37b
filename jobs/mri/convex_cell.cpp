#include "jobs/mri/convex_cell.hpp"

#include <algorithm>
#include <cmath>

namespace uvsplat::mri {
namespace {

/// Corners this near a plane lie on it, and this near each other are one.
constexpr double tolerance = 1e-9;

Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double area(const std::vector<Vector>& corners) {
  double twice = 0;
  for (std::size_t i = 2; i < corners.size(); ++i) {
    const Vector normal =
        cross(difference(corners[i - 1], corners[0]), difference(corners[i], corners[0]));
    twice += std::sqrt(dot(normal, normal));
  }
  return twice / 2;
}

/// Adds the places where the polygon's edges cross the plane to `crossings`.
void cut_polygon(std::vector<Vector>& corners, const HalfSpace& kept,
                 std::vector<Vector>& crossings) {
  const auto height = [&](const Vector& at) { return dot(kept.normal, at) - kept.distance; };
  if (std::ranges::none_of(corners, [&](const Vector& at) { return height(at) > tolerance; }))
    return;
  std::vector<Vector> left;
  left.reserve(corners.size() + 1);
  Vector from = corners.back();
  for (const Vector& to : corners) {
    if ((height(from) > tolerance) != (height(to) > tolerance)) {
      const double share = std::clamp(height(from) / (height(from) - height(to)), 0.0, 1.0);
      for (int axis = 0; axis < 3; ++axis) from[axis] += share * (to[axis] - from[axis]);
      left.push_back(from);
      crossings.push_back(from);
    }
    if (height(to) <= tolerance) left.push_back(to);
    from = to;
  }
  corners = std::move(left);
}

/// The corners of a convex polygon in their order around it, each once.
std::vector<Vector> in_order(const std::vector<Vector>& corners, const Vector& normal) {
  Vector centre{};
  for (const Vector& corner : corners) {
    for (int axis = 0; axis < 3; ++axis)
      centre[axis] += corner[axis] / static_cast<double>(corners.size());
  }
  const Vector across =
      cross(normal, std::abs(normal[0]) < 0.5 ? Vector{1, 0, 0} : Vector{0, 1, 0});
  const Vector up = cross(normal, across);
  std::vector<std::pair<double, std::size_t>> angles;
  angles.reserve(corners.size());
  for (const Vector& corner : corners) {
    const Vector offset = difference(corner, centre);
    angles.emplace_back(std::atan2(dot(offset, up), dot(offset, across)), angles.size());
  }
  std::ranges::sort(angles);
  std::vector<Vector> ordered{corners[angles.front().second]};
  for (const auto& [angle, index] : angles) {
    const Vector step = difference(corners[index], ordered.back());
    if (dot(step, step) > tolerance * tolerance) ordered.push_back(corners[index]);
  }
  return ordered;
}

}  // namespace

ConvexCell::ConvexCell(std::size_t axes, const Vector& low, const Vector& high) : flat_(axes == 2) {
  const auto add_face = [&](int axis, double level) {
    const int a = (axis + 1) % 3;
    const int b = (axis + 2) % 3;
    Face face{std::vector<Vector>(4), std::abs(level)};
    for (int i = 0; i < 4; ++i) {
      face.corners[i][axis] = level;
      face.corners[i][a] = i == 1 || i == 2 ? high[a] : low[a];
      face.corners[i][b] = i >= 2 ? high[b] : low[b];
    }
    faces_.push_back(std::move(face));
  };
  if (flat_) {
    add_face(2, 0);
    return;
  }
  for (int axis = 0; axis < 3; ++axis) {
    add_face(axis, low[axis]);
    add_face(axis, high[axis]);
  }
}

void ConvexCell::cut(const HalfSpace& kept) {
  std::vector<Vector> crossings;
  for (Face& face : faces_) cut_polygon(face.corners, kept, crossings);
  if (flat_ || crossings.empty()) return;
  std::erase_if(faces_, [](const Face& face) { return face.corners.empty(); });
  faces_.push_back({in_order(crossings, kept.normal), kept.distance});
}

double ConvexCell::radius() const {
  double squared = 0;
  for (const Face& face : faces_) {
    for (const Vector& corner : face.corners) squared = std::max(squared, dot(corner, corner));
  }
  return std::sqrt(squared);
}

double ConvexCell::volume() const {
  double sum = 0;
  for (const Face& face : faces_) sum += area(face.corners) * (flat_ ? 1 : face.distance / 3);
  return sum;
}

}  // namespace uvsplat::mri
