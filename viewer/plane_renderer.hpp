#pragma once

#include "engine/plot/stretch.hpp"
#include "viewer/live/plane.hpp"
#include "viewer/painter.hpp"
#include "viewer/plot.hpp"

namespace uvsplat::viewer {

/// Where a plane's pixels lie in a plot.
struct PlanePlacement {
  Point origin;  ///< The values of column 0 (x) and of row 0 (y).
  Point step;
  bool transposed = false;  ///< The columns run up the plot, not across it.

  static PlanePlacement on_sky(const ImageGeometry& geometry);
  Point value_of(Point pixel) const;
  Point pixel_of(Point value) const;
  Bounds bounds(const ImageGeometry& geometry) const;
};

struct PlaneStyle {
  Stretch stretch;
  Palette palette = palette_of(ColourMap::inferno);
  bool phase = false;         ///< Of a complex plane, in place of its amplitude.
  bool smooth = false;        ///< Interpolate between enlarged pixels.
  bool sparse = false;        ///< Single pixels must stand out, as a model's do.
  double lowest_contour = 0;  ///< 0 for none.
};

// These draw straight from the plane's buffer.

void draw_plane(Painter& painter, const Plot& plot, const live::SharedPlane& plane,
                const PlanePlacement& placement, const PlaneStyle& style);
/// The contours alone, over whatever is there.
void draw_contours(Painter& painter, const Plot& plot, const live::SharedPlane& plane,
                   const PlanePlacement& placement, double lowest);
void draw_mask_edge(Painter& painter, const Plot& plot, const live::SharedPlane& mask,
                    const PlanePlacement& placement);

struct PixelReading {
  int x = 0;
  int y = 0;
  float value = 0;
};

/// The pixel at a value of the plot, if the plane has one there.
std::optional<PixelReading> read_pixel(const live::Plane& plane, const PlanePlacement& placement,
                                       Point value);

}  // namespace uvsplat::viewer
