#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "engine/core/frames.hpp"
#include "engine/core/polygon.hpp"

struct wcsprm;  // NOLINT(readability-identifier-naming): wcslib's

namespace uvsplat {

/// How a file's pixels are put in another order: x and y change places, and are then reversed.
struct Orientation {
  int width = 0;  ///< Afterwards.
  int height = 0;
  bool transposed = false;
  bool flip_x = false;
  bool flip_y = false;

  Point from_file(Point pixel) const;
  Point to_file(Point pixel) const;
};

/// Where the pixels of a FITS image lie on the sky, in any projection. They count from 0. Any
/// thread may call it.
class SkyMap {
 public:
  /// What the header leaves open.
  struct Doubts {
    /// The axes' projections, if they name none or differ, so that SIN stands in.
    std::string projection;
    /// RA and Dec without RADESYS or EQUINOX are in whichever equatorial frame they are used with.
    bool frame = false;
  };

  /// `wcs` has the two celestial axes alone, and is set. Of `frame`, the angles are not read.
  SkyMap(std::filesystem::path path, std::shared_ptr<wcsprm> wcs, SkyDirection frame,
         Doubts doubts);

  /// CRVAL. Directions are given and taken in its frame.
  const SkyDirection& reference() const { return reference_; }
  Point reference_pixel() const;
  /// The shorter side of the reference pixel.
  double scale_rad() const;
  const Doubts& doubts() const { return doubts_; }

  // Each gives nothing where the projection does not reach.
  std::optional<SkyDirection> direction_at(Point pixel) const;
  std::optional<Point> pixel_at(const SkyDirection& direction) const;

  /// The solid angle of a pixel, in steradians.
  double area_sr(Point pixel) const;

  /// The order that comes nearest to east towards small x and north towards large y, for a file
  /// of this size.
  Orientation upright_order(int width, int height) const;
  /// The map of the file's pixels in that order.
  SkyMap reordered(const Orientation& order) const;
  /// The map with its directions in the frame of `other`. Throws InputError if they cannot be.
  SkyMap in_frame_of(const SkyDirection& other) const;

 private:
  struct Projection;

  std::shared_ptr<Projection> projection_;
  SkyDirection reference_;
  FrameConversion from_file_;
  FrameConversion to_file_;
  Orientation order_;
  Doubts doubts_;
};

}  // namespace uvsplat
