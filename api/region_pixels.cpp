#include "api/region_pixels.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/polygon.hpp"

namespace uvsplat {
namespace {

/// In pixels. It keeps those that lie exactly on an outline from being lost to rounding.
constexpr double margin = 1e-6;

class Painter {
 public:
  Painter(HostImage& image, const SkyDirection& centre) : image_(image), centre_(centre) {}

  void paint(const Region& region) {
    std::vector<Point> points;
    for (const RegionPosition& position : region.positions) {
      const std::optional<Point> point = pixel_of(position);
      if (!point) return;
      points.push_back(*point);
    }
    const float value = region.excludes ? 0 : 1;
    if (region.shape == Region::Shape::polygon) {
      const Polygon outline(std::move(points));
      fill(outline.bounds(), value, [&](Point pixel) { return outline.contains(pixel); });
    } else if (region.shape == Region::Shape::point) {
      const Point nearest{std::floor(points[0].x + 0.5), std::floor(points[0].y + 0.5)};
      fill({nearest, nearest}, value, [](Point /*pixel*/) { return true; });
    } else {
      paint_about(points[0], region, value);
    }
  }

 private:
  /// None on the far side of the sky.
  std::optional<Point> pixel_of(const RegionPosition& position) const {
    const auto& [first, second] = position;
    if (first.in_pixels) return Point{first.number - 1, second.number - 1};
    const auto [l, m, n] = cosines_of({first.number, second.number}, centre_);
    if (n < 0) return {};
    const ImageGeometry& geometry = image_.geometry;
    return Point{geometry.centre_x() - l / geometry.scale_rad,
                 geometry.centre_y() + m / geometry.scale_rad};
  }

  Point in_pixels(const Region::Radii& radii, double more) const {
    const auto length = [&](const RegionValue& value) {
      return std::max(value.number / (value.in_pixels ? 1 : image_.geometry.scale_rad) + more, 0.0);
    };
    return {length(radii.x), length(radii.y)};
  }

  void paint_about(Point middle, const Region& region, float value) {
    const Point outer = in_pixels(region.outer, margin);
    const Point inner = in_pixels(region.inner.value_or(Region::Radii{}), -margin);
    const auto within = [&](double along, double across, Point radii) {
      if (std::abs(along) >= radii.x || std::abs(across) >= radii.y) return false;
      return region.shape == Region::Shape::box ||
             std::hypot(along / radii.x, across / radii.y) < 1;
    };
    const double cosine = std::cos(region.angle_rad);
    const double sine = std::sin(region.angle_rad);
    const double reach = std::hypot(outer.x, outer.y);
    fill({{middle.x - reach, middle.y - reach}, {middle.x + reach, middle.y + reach}}, value,
         [&](Point pixel) {
           const double along = (pixel.x - middle.x) * cosine + (pixel.y - middle.y) * sine;
           const double across = (pixel.y - middle.y) * cosine - (pixel.x - middle.x) * sine;
           return within(along, across, outer) && !within(along, across, inner);
         });
  }

  template <class Test>
  void fill(const Bounds& bounds, float value, Test contains) {
    const auto clipped = [](double place, int side) {
      return static_cast<int>(std::fmin(std::fmax(place, 0), side));
    };
    const int width = image_.geometry.width;
    const int height = image_.geometry.height;
    const int end_x = clipped(bounds.high.x + 1, width);
    for (int y = clipped(bounds.low.y, height); y < clipped(bounds.high.y + 1, height); ++y) {
      for (int x = clipped(bounds.low.x, width); x < end_x; ++x) {
        if (contains({static_cast<double>(x), static_cast<double>(y)})) image_.at(x, y) = value;
      }
    }
  }

  HostImage& image_;
  const SkyDirection& centre_;
};

}  // namespace

void check_frames(std::span<const Region> regions, const SkyDirection& centre) {
  for (const Region& region : regions) {
    if (region.positions[0].first.in_pixels || same_frame(region.frame, centre)) continue;
    throw InputError(
        fmt::format("{}: the region is in {}, but the data in {}{}; save the regions in the data's "
                    "frame, or in image",
                    region.place, region.frame_name, centre.frame,
                    centre.equinox ? fmt::format(" {:g}", *centre.equinox) : ""));
  }
}

HostImage paint_regions(std::span<const Region> regions, const ImageGeometry& geometry,
                        const SkyDirection& centre) {
  HostImage image(geometry);
  if (std::ranges::all_of(regions, &Region::excludes)) std::ranges::fill(image.pixels, 1.0F);
  Painter painter(image, centre);
  for (const bool excludes : {false, true}) {
    for (const Region& region : regions) {
      if (region.excludes == excludes) painter.paint(region);
    }
  }
  return image;
}

}  // namespace uvsplat
