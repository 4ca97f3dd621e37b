#include "engine/formats/fits/fits_picture.hpp"

#include <limits>

#include "engine/formats/fits/sky_regrid.hpp"

namespace uvsplat {
namespace {

bool reaches_far_side(const SkyMap& sky, const UprightGrid& grid, const ImageGeometry& geometry) {
  const Point middle = UprightGrid{geometry}.reference;
  for (const double x : {0.25 * middle.x, middle.x, 1.75 * middle.x}) {
    for (const double y : {0.25 * middle.y, middle.y, 1.75 * middle.y}) {
      const auto direction = sky.direction_at({x, y});
      if (direction && !grid.pixel_at(*direction)) return true;
    }
  }
  return false;
}

}  // namespace

FitsImage read_fits_image(const std::filesystem::path& path,
                          const std::optional<FitsPlane>& listed) {
  const FitsPlaneReader file(path);
  const FitsPlane plane = listed ? *listed : file.only_plane();
  const FitsGrid& own = file.grid();
  FitsImage picture{.image = file.read_as_stored(plane),
                    .reference_x = own.reference.x,
                    .reference_y = own.reference.y,
                    .unit = own.unit,
                    .beam = file.beam(),
                    .frequency_hz = plane.frequency_hz};
  if (!own.sky) return picture;
  UprightGrid grid = own_grid(*own.sky, own.geometry);
  if (misfit_pixels(*own.sky, grid) > 0.5) {
    grid = grid_around(*own.sky, own.geometry, middle_of(*own.sky, own.geometry));
    if (reaches_far_side(*own.sky, grid, own.geometry)) {
      picture.image.geometry.scale_rad = 0;
      picture.beam.reset();
      return picture;
    }
    constexpr float blank = std::numeric_limits<float>::quiet_NaN();
    picture.image = regrid(*own.sky, grid, blank,
                           [&](Point place) { return nearest_pixel(picture.image, place, blank); });
    picture.reference_x = grid.reference.x;
    picture.reference_y = grid.reference.y;
  }
  if (is_equatorial(grid.centre)) picture.direction = grid.centre;
  return picture;
}

}  // namespace uvsplat
