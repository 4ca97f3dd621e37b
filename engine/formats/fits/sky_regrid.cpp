#include "engine/formats/fits/sky_regrid.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "engine/core/celestial.hpp"

namespace uvsplat {
namespace {

constexpr double mapping_tolerance_pixels = 1e-3;

/// Calls `visit` with 17 × 17 evenly spaced places.
template <class Visit>
void for_each_probe(const Bounds& bounds, Visit visit) {
  constexpr int steps = 16;
  for (int j = 0; j <= steps; ++j) {
    for (int i = 0; i <= steps; ++i) {
      visit(Point{bounds.low.x + bounds.width() * i / steps,
                  bounds.low.y + bounds.height() * j / steps});
    }
  }
}

Point between(Point a, Point b, double share) {
  return {a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share};
}

/// Fills a square of the image, halving it until the mapping to the file is bilinear across it.
class TileMapper {
 public:
  const SkyMap& sky;
  const UprightGrid& grid;
  const std::function<float(Point)>& value_at;
  HostImage& image;
  const ImageGeometry& geometry = grid.geometry;

  void map(int left, int bottom, int side) const {  // NOLINT(misc-no-recursion)
    if (left >= geometry.width || bottom >= geometry.height) return;
    if (side == 1) {
      if (const auto place = mapping({1.0 * left, 1.0 * bottom}))
        image.at(left, bottom) = value_at(*place);
      return;
    }
    constexpr int min_probed_side = 8;
    if (side >= min_probed_side && interpolate(left, bottom, side)) return;
    const int half = side / 2;
    for (const int y : {bottom, bottom + half}) {
      for (const int x : {left, left + half}) map(x, y, half);
    }
  }

 private:
  std::optional<Point> mapping(Point pixel) const {
    const auto direction = grid.direction_at(pixel);
    return direction ? sky.pixel_at(*direction) : std::nullopt;
  }

  bool interpolate(int left, int bottom, int side) const {
    std::array<Point, 9> probes;
    int missing = 0;
    for (int i = 0; i < 9; ++i) {
      const auto [row, column] = std::div(i, 3);
      const auto place = mapping({left + column * side / 2.0, bottom + row * side / 2.0});
      missing += place ? 0 : 1;
      probes.at(i) = place.value_or(Point{});
    }
    // No projection has a part so small that it could lie between these probes.
    constexpr double min_part_rad = 0.02;
    if (missing > 0) return missing == 9 && side * geometry.scale_rad < min_part_rad;
    const auto at = [&](double x, double y) {
      return between(between(probes[0], probes[6], y), between(probes[2], probes[8], y), x);
    };
    for (int i = 0; i < 9; ++i) {
      const auto [row, column] = std::div(i, 3);
      const Point guess = at(column / 2.0, row / 2.0);
      if (std::hypot(guess.x - probes.at(i).x, guess.y - probes.at(i).y) > mapping_tolerance_pixels)
        return false;
    }
    const double step = 1.0 / side;
    for (int y = 0; y < std::min(side, geometry.height - bottom); ++y) {
      for (int x = 0; x < std::min(side, geometry.width - left); ++x)
        image.at(left + x, bottom + y) = value_at(at(x * step, y * step));
    }
    return true;
  }
};

}  // namespace

std::optional<SkyDirection> UprightGrid::direction_at(Point pixel) const {
  const double l = (reference.x - pixel.x) * geometry.scale_rad;
  const double m = (pixel.y - reference.y) * geometry.scale_rad;
  if (l * l + m * m >= 1) return {};
  return uvsplat::direction_at(l, m, centre);
}

std::optional<Point> UprightGrid::pixel_at(const SkyDirection& direction) const {
  const auto [l, m, n] = cosines_of(direction, centre);
  if (n < 0) return {};
  return Point{reference.x - l / geometry.scale_rad, reference.y + m / geometry.scale_rad};
}

UprightGrid own_grid(const SkyMap& sky, const ImageGeometry& geometry) {
  return {geometry, sky.reference(), sky.reference_pixel()};
}

double misfit_pixels(const SkyMap& sky, const UprightGrid& grid) {
  constexpr double rounding_rad = 2e-14;
  constexpr double unbounded = std::numeric_limits<double>::infinity();
  const ImageGeometry& geometry = grid.geometry;
  const double horizon = 1 / geometry.scale_rad;
  const auto [x, y] = grid.reference;
  const Bounds bounds{
      {std::max(0.0, x - horizon), std::max(0.0, y - horizon)},
      {std::min(geometry.width - 1.0, x + horizon), std::min(geometry.height - 1.0, y + horizon)}};
  double worst = 0;
  for_each_probe(bounds, [&](Point pixel) {
    const double radius = std::hypot(pixel.x - x, pixel.y - y) / horizon;
    if (std::abs(radius - 1) < 1e-3) return;
    const auto direction = sky.direction_at(pixel);
    if (!direction && radius > 1) return;
    const auto place = direction ? grid.pixel_at(*direction) : std::nullopt;
    worst = std::max(worst, place ? std::hypot(place->x - pixel.x, place->y - pixel.y) : unbounded);
  });
  return worst * geometry.scale_rad <= rounding_rad ? 0 : worst;
}

float nearest_pixel(const HostImage& image, Point place, float outside) {
  // Grids that are half a pixel apart are common, and rounding must not decide pixel by pixel.
  constexpr double half = 0.5 + 2 * mapping_tolerance_pixels;
  const double x = place.x + half;
  const double y = place.y + half;
  const bool inside = x >= 0 && y >= 0 && x < image.geometry.width && y < image.geometry.height;
  return inside ? image.at(static_cast<int>(x), static_cast<int>(y)) : outside;
}

SkyDirection middle_of(const SkyMap& sky, const ImageGeometry& geometry) {
  return sky.direction_at(UprightGrid{geometry}.reference).value_or(sky.reference());
}

UprightGrid grid_around(const SkyMap& sky, const ImageGeometry& geometry,
                        const SkyDirection& centre) {
  const UprightGrid frame{geometry, centre, {}};
  const double horizon = 1 / geometry.scale_rad;
  Point reach;
  for_each_probe({{0, 0}, {geometry.width - 1.0, geometry.height - 1.0}}, [&](Point pixel) {
    const auto direction = sky.direction_at(pixel);
    const auto place = direction ? frame.pixel_at(*direction) : std::nullopt;
    const Point offset = place.value_or(Point{horizon, horizon});
    reach = {std::max(reach.x, std::abs(offset.x)), std::max(reach.y, std::abs(offset.y))};
  });
  // Very oblong pixels must not make it boundless.
  const double max_reach = 2.0 * std::max(geometry.width, geometry.height);
  const auto side = [&](double pixels) {
    return 2 * static_cast<int>(std::ceil(std::clamp(pixels, 2.0, max_reach))) + 1;
  };
  return {{side(reach.x), side(reach.y), geometry.scale_rad}, frame.centre};
}

HostImage regrid(const SkyMap& sky, const UprightGrid& grid, float outside,
                 const std::function<float(Point)>& value_at) {
  HostImage image(grid.geometry);
  std::ranges::fill(image.pixels, outside);
  constexpr int side = 64;
  const TileMapper mapper{sky, grid, value_at, image};
  for (int y = 0; y < grid.geometry.height; y += side) {
    for (int x = 0; x < grid.geometry.width; x += side) mapper.map(x, y, side);
  }
  return image;
}

}  // namespace uvsplat
