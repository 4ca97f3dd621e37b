#include "viewer/live/mask_drawing.hpp"

#include <cmath>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"

namespace uvsplat::live {
namespace {

bool is_set_at(const HostImage& mask, Point offset) {
  const Point pixel = pixel_of(mask.geometry, offset);
  const double x = std::round(pixel.x);
  const double y = std::round(pixel.y);
  return x >= 0 && y >= 0 && x < mask.geometry.width && y < mask.geometry.height &&
         mask.at(static_cast<int>(x), static_cast<int>(y)) != 0;
}

bool admits(const MaskDrawing& drawing, Point offset) {
  bool inside = drawing.file ? is_set_at(*drawing.file, offset)
                             : drawing.shapes.empty() || drawing.shapes.front().erases;
  for (const MaskShape& shape : drawing.shapes) {
    if (shape.erases == inside && shape.outline.contains(offset)) inside = !inside;
  }
  return inside;
}

}  // namespace

Point pixel_of(const ImageGeometry& geometry, Point offset) {
  return {geometry.centre_x() - offset.x / geometry.scale_rad,
          geometry.centre_y() + offset.y / geometry.scale_rad};
}

Point offset_of(const ImageGeometry& geometry, Point pixel) {
  return {(geometry.centre_x() - pixel.x) * geometry.scale_rad,
          (pixel.y - geometry.centre_y()) * geometry.scale_rad};
}

Polygon box_outline(const Bounds& box) {
  return Polygon({box.low, {box.high.x, box.low.y}, box.high, {box.low.x, box.high.y}});
}

Polygon ellipse_outline(const Bounds& box) {
  constexpr int corner_count = 128;
  std::vector<Point> corners;
  for (int i = 0; i < corner_count; ++i) {
    const double angle = 2 * pi * i / corner_count;
    corners.push_back({box.centre().x + box.width() / 2 * std::cos(angle),
                       box.centre().y + box.height() / 2 * std::sin(angle)});
  }
  return Polygon(std::move(corners));
}

HostImage rasterize(const MaskDrawing& drawing, const ImageGeometry& geometry) {
  HostImage mask(geometry);
  parallel_blocks(geometry.height, 64, [&](std::size_t first, std::size_t end) {
    for (int y = static_cast<int>(first); y < static_cast<int>(end); ++y) {
      for (int x = 0; x < geometry.width; ++x) {
        const bool set = geometry.on_sky(x, y) && admits(drawing, {geometry.l(x), geometry.m(y)});
        mask.at(x, y) = set ? 1 : 0;
      }
    }
  });
  return mask;
}

}  // namespace uvsplat::live
