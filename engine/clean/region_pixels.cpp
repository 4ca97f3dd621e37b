#include "engine/clean/region_pixels.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/frames.hpp"
#include "engine/core/polygon.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/sky_regrid.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

/// In pixels. It keeps those that lie exactly on an outline from being lost to rounding.
constexpr double margin = 1e-6;

class Painter {
 public:
  Painter(HostImage& image, const SkyDirection& centre) : image_(image), centre_(centre) {}

  void paint(const Region& region) {
    const FrameConversion to_image(region.frame.value_or(centre_), centre_);
    std::vector<Point> points;
    for (const RegionPosition& position : region.positions) {
      if (const auto point = pixel_of(position, to_image)) points.push_back(*point);
    }
    if (points.empty()) return;
    if (points.size() < region.positions.size()) {
      reject_input(region.place,
                   "a corner is over 90 degrees from the phase centre; keep the polygon on the "
                   "near side of the sky");
    }
    const float value = region.excludes ? 0 : 1;
    if (region.shape == Region::Shape::polygon) {
      // As in DS9, what an outline crosses over twice is outside.
      fill(Bounds::of(points), value,
           [&](Point pixel) { return winding_number(points, pixel) % 2 != 0; });
    } else if (region.shape == Region::Shape::point) {
      const Point nearest{std::floor(points[0].x + 0.5), std::floor(points[0].y + 0.5)};
      fill({nearest, nearest}, value, [](Point /*pixel*/) { return true; });
    } else {
      const double north_rad =
          to_image.north_rad(in_frame_of(centre_, region.frame.value_or(centre_)));
      paint_about(points[0], region, north_rad, value);
    }
  }

 private:
  /// None on the far side of the sky.
  std::optional<Point> pixel_of(const RegionPosition& position,
                                const FrameConversion& to_image) const {
    const auto& [first, second] = position;
    if (first.in_pixels) return Point{first.number - 1, second.number - 1};
    return UprightGrid{image_.geometry, centre_}.pixel_at(to_image({first.number, second.number}));
  }

  Point in_pixels(const Region::Radii& radii, double more) const {
    const auto length = [&](const RegionValue& value) {
      return std::max(value.number / (value.in_pixels ? 1 : image_.geometry.scale_rad) + more, 0.0);
    };
    return {length(radii.x), length(radii.y)};
  }

  /// `north_rad` is the position angle of the region's north, at the image's centre.
  void paint_about(Point middle, const Region& region, double north_rad, float value) {
    // The rings of an annulus may come in either order.
    const Region::Radii hole = region.inner.value_or(Region::Radii{});
    const bool inside_out = in_pixels(hole, 0).x > in_pixels(region.outer, 0).x;
    const Point outer = in_pixels(inside_out ? hole : region.outer, margin);
    const Point inner = in_pixels(inside_out ? region.outer : hole, -margin);
    const auto in_sector = [&](double along, double across) {
      if (!region.sector) return true;
      // DS9 turns an epanda's wedge with the frame, on top of turning its axes.
      const double start_rad = region.sector->start_rad + (region.angle_rad ? north_rad : 0);
      const double turns = (std::atan2(across, along) - start_rad + margin) / (2 * pi);
      return 2 * pi * (turns - std::floor(turns)) <= region.sector->span_rad + 2 * margin;
    };
    const auto within = [&](double along, double across, Point radii) {
      if (std::abs(along) >= radii.x || std::abs(across) >= radii.y) return false;
      return region.shape == Region::Shape::box ||
             std::hypot(along / radii.x, across / radii.y) < 1;
    };
    const double cosine = std::cos(region.angle_rad.value_or(0) + north_rad);
    const double sine = std::sin(region.angle_rad.value_or(0) + north_rad);
    const double reach = std::hypot(outer.x, outer.y);
    fill({{middle.x - reach, middle.y - reach}, {middle.x + reach, middle.y + reach}}, value,
         [&](Point pixel) {
           const double along = (pixel.x - middle.x) * cosine + (pixel.y - middle.y) * sine;
           const double across = (pixel.y - middle.y) * cosine - (pixel.x - middle.x) * sine;
           return within(along, across, outer) && !within(along, across, inner) &&
                  in_sector(along, across);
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
