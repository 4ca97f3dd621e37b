#pragma once

#include "shaders/view/view.h"
#include "viewer/live/point_cloud.hpp"
#include "viewer/painter.hpp"
#include "viewer/plot.hpp"

namespace uvsplat::viewer {

struct CloudStyle {
  Palette palette = palette_of(ColourMap::inferno);
  bool against_distance = false;  ///< Amplitude against distance, not v against u.
  bool overlay = false;           ///< Over other points, with no background of its own.
};

/// Draws a cloud of points into a texture that it keeps. Each frame adds only as many as the device
/// can draw without delay, so millions of points fill in over a few frames.
class CloudRenderer {
 public:
  /// While `hurried`, only a first part is drawn, to leave the device free for imaging.
  void draw(Painter& painter, const Plot& plot, const live::SharedCloud& cloud,
            const CloudStyle& style, bool hurried);

 private:
  void add_points(Painter& painter, const live::SharedCloud& cloud,
                  glsl::PointParameters parameters, std::size_t first, std::size_t end);

  std::shared_ptr<gpu::Texture> sums_;
  live::SharedCloud cloud_;  ///< With parameters_ and drawn_: what sums_ holds.
  glsl::PointParameters parameters_{};
  std::size_t drawn_ = 0;
};

}  // namespace uvsplat::viewer
