#pragma once

#include <array>
#include <optional>

#include "viewer/live/snapshot.hpp"
#include "viewer/plot.hpp"

namespace uvsplat::viewer {

/// What the last panel of the lower row shows.
enum class Detail { convergence, flags, ripple, gains, spectrum, grid, timing };
/// Whose contours lie on each image.
enum class ContourSource { own, dirty, residual, restored, pinned };

struct Display {
  std::array<bool, live::image_kinds.size()> images{false, true, false, false, true};
  ColourMap map = ColourMap::inferno;
  bool inverted = false;
  StretchKind stretch = StretchKind::asinh;
  double percentile = 0;  ///< Of the pixels between the limits; 0 to choose by the noise.
  std::array<std::optional<double>, 2> typed_limits;  ///< In the images' own unit.
  bool locked = false;  ///< Each image keeps its scale from plane to plane.
  bool smooth = true;
  bool contours = false;
  ContourSource contour_source = ContourSource::own;
  double contour_sigma = 5;
  bool sky_coordinates = false;
  Detail detail = Detail::convergence;
  live::GridRequest grid;
  float sky_share = 0.6F;  ///< Of the height.
  bool sky_only = false;
  double ui_scale = 1;  ///< On top of the display's own.
};

}  // namespace uvsplat::viewer
