#pragma once

#include "engine/formats/fits/fits_planes.hpp"

namespace uvsplat {

/// One plane of a file, to be looked at.
struct FitsImage {
  /// In the SIN projection, with east towards small x and north towards large y, to half a pixel. A
  /// file that is further from that is regridded to its nearest pixels. Blank pixels are NaN.
  /// geometry.scale_rad is zero when the file gives no scale, or spans more than a hemisphere.
  HostImage image;
  std::optional<SkyDirection> direction;  ///< Of the reference pixel, if it is equatorial.
  double reference_x = 0;                 ///< From 0; the centre pixel when the file gives none.
  double reference_y = 0;
  std::string unit;  ///< BUNIT, or empty.
  std::optional<Beam> beam;
  std::optional<double> frequency_hz;
};

/// Of a cube, name one of the planes that read_fits_planes lists, or it is an InputError.
FitsImage read_fits_image(const std::filesystem::path& path,
                          const std::optional<FitsPlane>& listed = {});

}  // namespace uvsplat
