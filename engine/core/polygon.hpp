#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace uvsplat {

struct Point {
  double x = 0;
  double y = 0;

  bool operator==(const Point&) const = default;
};

/// An upright rectangle.
struct Bounds {
  Point low;
  Point high;

  /// There must be at least one point.
  static Bounds of(std::span<const Point> points) {
    Bounds bounds{points.front(), points.front()};
    for (const auto [x, y] : points) {
      bounds = {{std::min(bounds.low.x, x), std::min(bounds.low.y, y)},
                {std::max(bounds.high.x, x), std::max(bounds.high.y, y)}};
    }
    return bounds;
  }

  double width() const { return high.x - low.x; }
  double height() const { return high.y - low.y; }
  Point centre() const { return {(low.x + high.x) / 2, (low.y + high.y) / 2}; }
  bool contains(Point point) const {
    return point.x >= low.x && point.x <= high.x && point.y >= low.y && point.y <= high.y;
  }
  bool operator==(const Bounds&) const = default;
};

/// How many times a closed outline goes round a point, anticlockwise.
inline int winding_number(std::span<const Point> corners, Point point) {
  int winding = 0;
  Point from = corners.back();
  for (const Point& to : corners) {
    if ((from.y > point.y) != (to.y > point.y) &&
        point.x < from.x + (point.y - from.y) / (to.y - from.y) * (to.x - from.x)) {
      winding += to.y > from.y ? 1 : -1;
    }
    from = to;
  }
  return winding;
}

/// A closed outline. Whatever it winds around is inside, so a lasso may overshoot its start.
class Polygon {
 public:
  explicit Polygon(std::vector<Point> corners)
      : corners_(std::move(corners)), bounds_(Bounds::of(corners_)) {}

  const std::vector<Point>& corners() const { return corners_; }
  const Bounds& bounds() const { return bounds_; }

  bool contains(Point point) const {
    return bounds_.contains(point) && winding_number(corners_, point) != 0;
  }
  bool operator==(const Polygon&) const = default;

 private:
  std::vector<Point> corners_;
  Bounds bounds_;
};

}  // namespace uvsplat
