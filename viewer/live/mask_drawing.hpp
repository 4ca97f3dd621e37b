#pragma once

#include <memory>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/polygon.hpp"

namespace uvsplat::live {

// An offset is east (x) and north (y) of the phase centre, in radians.

Point pixel_of(const ImageGeometry& geometry, Point offset);
Point offset_of(const ImageGeometry& geometry, Point pixel);

Polygon box_outline(const Bounds& box);
Polygon ellipse_outline(const Bounds& box);

struct MaskShape {
  Polygon outline;  ///< In offsets, so that it keeps its place when the pixels change.
  bool erases = false;

  bool operator==(const MaskShape&) const = default;
};

/// Shapes drawn in order over a mask from a file. With neither, the whole image may be cleaned.
struct MaskDrawing {
  std::shared_ptr<const HostImage> file;
  std::vector<MaskShape> shapes;

  bool empty() const { return !file && shapes.empty(); }
  bool operator==(const MaskDrawing&) const = default;
};

/// Ones and zeros. A drawing that starts by erasing starts from the whole image.
HostImage rasterize(const MaskDrawing& drawing, const ImageGeometry& geometry);

}  // namespace uvsplat::live
