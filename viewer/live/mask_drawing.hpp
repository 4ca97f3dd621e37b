#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/observation.hpp"
#include "engine/core/polygon.hpp"

namespace uvsplat::live {

// An offset is east (x) and north (y) of the phase centre, in radians.

Point pixel_of(const ImageGeometry& geometry, Point offset);
Point offset_of(const ImageGeometry& geometry, Point pixel);

Polygon box_outline(const Bounds& box);
Polygon ellipse_outline(const Bounds& box);

/// A part of a mask, or a region to measure.
struct SkyShape {
  enum class Kind { box, ellipse, polygon };

  Polygon outline;  ///< In offsets, so that it keeps its place when the pixels change.
  bool erases = false;
  Kind kind = Kind::polygon;

  /// An upright box or ellipse.
  static SkyShape within(const Bounds& box, Kind kind, bool erases = false);
  bool operator==(const SkyShape&) const = default;
};

/// Shapes drawn in order over a mask from a file. With neither, the whole image may be cleaned.
struct MaskDrawing {
  std::shared_ptr<const HostImage> file;
  std::vector<SkyShape> shapes;

  bool empty() const { return !file && shapes.empty(); }
  bool operator==(const MaskDrawing&) const = default;
};

/// Ones and zeros. A drawing that starts by erasing starts from the whole image.
HostImage rasterize(const MaskDrawing& drawing, const ImageGeometry& geometry);

/// The text of a DS9 region file, in J2000. Without a centre, it is in the geometry's pixels.
std::string format_regions(std::span<const SkyShape> shapes, const ImageGeometry& geometry,
                           const std::optional<SkyDirection>& centre, Point centre_offset);

}  // namespace uvsplat::live
