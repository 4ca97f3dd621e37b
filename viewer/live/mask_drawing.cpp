#include "viewer/live/mask_drawing.hpp"

#include <cmath>

#include <fmt/format.h>

#include "engine/core/celestial.hpp"
#include "engine/core/frames.hpp"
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
  for (const SkyShape& shape : drawing.shapes) {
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

SkyShape SkyShape::within(const Bounds& box, Kind kind, bool erases) {
  return {kind == Kind::ellipse ? ellipse_outline(box) : box_outline(box), erases, kind};
}

std::string format_regions(std::span<const SkyShape> shapes, const ImageGeometry& geometry,
                           const std::optional<SkyDirection>& centre, Point centre_offset) {
  const auto on_sky = [&](Point at) {
    return in_frame_of(direction_at(at.x - centre_offset.x, at.y - centre_offset.y, *centre), {});
  };
  const auto place = [&](Point at) {
    if (centre)
      return fmt::format("{:.13f},{:.13f}", on_sky(at).ra_rad / degree_rad,
                         on_sky(at).dec_rad / degree_rad);
    const Point pixel = geometry.scale_rad > 0 ? pixel_of(geometry, at) : at;
    return fmt::format("{:.3f},{:.3f}", pixel.x + 1, pixel.y + 1);
  };
  const auto length = [&](double size) {
    return centre
               ? fmt::format("{:.9g}\"", size / arcsec_rad)
               : fmt::format("{:.3f}", geometry.scale_rad > 0 ? size / geometry.scale_rad : size);
  };
  // The image's north is not that of J2000 far from the centre, or in another frame.
  const auto angle_deg = [&](Point at) {
    if (!centre) return 0.0;
    const DirectionCosines up = cosines_of(on_sky({at.x, at.y + 1e-6}), on_sky(at));
    return std::atan2(up.l, up.m) / degree_rad;
  };
  std::string text =
      fmt::format("# Region file format: DS9 version 4.1\n{}\n", centre ? "fk5" : "image");
  for (const auto& [outline, erases, kind] : shapes) {
    const Bounds& box = outline.bounds();
    text += erases ? "-" : "";
    if (kind == SkyShape::Kind::polygon) {
      std::vector<std::string> corners(outline.corners().size());
      std::ranges::transform(outline.corners(), corners.begin(), place);
      text += fmt::format("polygon({})\n", fmt::join(corners, ","));
      continue;
    }
    const double share = kind == SkyShape::Kind::box ? 1 : 0.5;
    text += fmt::format("{}({},{},{},{:.5f})\n", kind == SkyShape::Kind::box ? "box" : "ellipse",
                        place(box.centre()), length(share * box.width()),
                        length(share * box.height()), angle_deg(box.centre()));
  }
  return text;
}

}  // namespace uvsplat::live
