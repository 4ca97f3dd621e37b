#pragma once

#include <functional>

#include "engine/core/host_image.hpp"
#include "engine/formats/fits/sky_map.hpp"

// Between the pixels of a file, and those of an image as uvsplat makes it.

namespace uvsplat {

/// Square pixels in the SIN projection, with east towards small x and north towards large y.
struct UprightGrid {
  ImageGeometry geometry;
  SkyDirection centre;
  /// Where the centre is, from 0.
  Point reference{static_cast<double>(geometry.centre_x()),
                  static_cast<double>(geometry.centre_y())};

  // Each gives nothing beyond the horizon.
  std::optional<SkyDirection> direction_at(Point pixel) const;
  std::optional<Point> pixel_at(const SkyDirection& direction) const;
};

/// The grid of a file's size and scale, about its own reference.
UprightGrid own_grid(const SkyMap& sky, const ImageGeometry& geometry);

/// How far at worst, in pixels, the map puts a pixel from where the grid does. Differences as
/// small as the rounding of a right ascension count as none.
double misfit_pixels(const SkyMap& sky, const UprightGrid& grid);

/// The pixel that a place lies in; `outside` beyond the image. A tie goes to the higher pixel.
float nearest_pixel(const HostImage& image, Point place, float outside);

/// The direction of the file's central pixel, or else its reference.
SkyDirection middle_of(const SkyMap& sky, const ImageGeometry& geometry);

/// A grid of the file's scale about `centre`, which holds as much of it as that hemisphere has.
UprightGrid grid_around(const SkyMap& sky, const ImageGeometry& geometry,
                        const SkyDirection& centre);

/// An image on `grid`, of what `value_at` gives for the place in the file of each pixel, which is
/// found to a thousandth of a pixel.
HostImage regrid(const SkyMap& sky, const UprightGrid& grid, float outside,
                 const std::function<float(Point)>& value_at);

}  // namespace uvsplat
