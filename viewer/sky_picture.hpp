#pragma once

#include <array>

#include "viewer/live/open_data.hpp"
#include "viewer/plane_renderer.hpp"

namespace uvsplat::viewer {

// What a frame shows, in a form that both the window and a figure can draw.

/// Where an image lies on the sky.
struct SkyFrame {
  std::optional<SkyDirection> centre;
  Point centre_offset;  ///< A plain image's reference pixel need not be its middle one.

  static SkyFrame of(const live::OpenData& data);
  Point from_centre(Point offset) const {
    return {offset.x - centre_offset.x, offset.y - centre_offset.y};
  }
  /// Where an offset in the other frame lies in this one.
  Point place_of(Point offset, const SkyFrame& other) const;
};

struct ContourLayer {
  live::SharedPlane plane;  ///< Null for none.
  PlanePlacement placement;
  double lowest = 0;  ///< The levels double from it.
};

using Segment = std::array<Point, 2>;

struct SkyPicture {
  std::string title;
  live::SharedPlane plane;
  SkyFrame frame;
  Point corner;  ///< The values at the lower left, and then at the upper right.
  Point opposite;
  bool coordinates = false;
  PlaneStyle style;
  DisplayUnit unit;
  std::optional<Beam> beam;
  ContourLayer overlay;
  std::vector<Segment> vectors;
  std::vector<Polygon> regions;

  /// With about so many ticks where they are coordinates.
  std::pair<Axis, Axis> axes(double scale_rad, Point ticks) const;
};

struct SpectrumPicture {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Point> points;  ///< For each channel. A blank one has NaN.

  /// With a margin, and with zero. There must be a point.
  Bounds bounds() const;
  /// The line through the channels' levels, in pieces between the blank ones.
  std::vector<std::vector<Point>> steps() const;
};

/// The half-power outline of a beam about the origin, as offsets.
std::vector<Point> beam_outline(const Beam& beam);

}  // namespace uvsplat::viewer
