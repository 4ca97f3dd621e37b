#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/observation.hpp"

namespace uvsplat {

/// A length or a coordinate, in radians or in pixels. Pixel coordinates count from 1.
struct RegionValue {
  double number = 0;
  bool in_pixels = true;
};

/// A longitude and a latitude, or x and y.
struct RegionPosition {
  RegionValue first;
  RegionValue second;
};

/// One shape of a DS9 region file.
struct Region {
  enum class Shape { point, ellipse, box, polygon };
  /// Half the widths along the shape's own axes.
  struct Radii {
    RegionValue x;
    RegionValue y;
  };

  /// The wedge of a panda, anticlockwise from the shape's own x axis.
  struct Sector {
    double start_rad = 0;
    double span_rad = 0;
  };

  std::string place;  ///< Such as "jet.reg, line 3", for messages.
  std::string label;  ///< Its text=, if it is alone on its line.
  Shape shape = Shape::point;
  bool excludes = false;
  std::optional<SkyDirection> frame;      ///< Of its positions and angles, if that is on the sky.
  std::vector<RegionPosition> positions;  ///< The centre, or a polygon's corners.
  Radii outer;
  std::optional<Radii> inner;  ///< Of an annulus's hole.
  std::optional<Sector> sector;
  /// Anticlockwise from the x axis or, on the sky, from west. A circle has none.
  std::optional<double> angle_rad;
};

/// Whether it holds text, and is not FITS.
bool is_region_file(const std::filesystem::path& path);
/// At least one region. `frame` holds until the file names one. Throws an InputError that names the
/// line.
std::vector<Region> read_regions(const std::filesystem::path& path,
                                 const std::string& frame = "physical");

}  // namespace uvsplat
