#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/numbering.hpp"
#include "engine/core/observation.hpp"
#include "engine/core/polarisation.hpp"
#include "engine/core/velocity.hpp"
#include "engine/formats/fits/sky_map.hpp"

namespace uvsplat {

class FitsReader;
class FitsWcs;

struct FitsPlane {
  std::int64_t index = 0;  ///< Its place in the file.
  /// I without a STOKES axis. IMAGPART = T, or a name such as a-XYi-model.fits, marks an imaginary
  /// part.
  Product product = Product::i;
  std::optional<double> frequency_hz;  ///< Of a Taylor term, the reference frequency.
  ChannelEdges band;                   ///< What it stands for, if it has a frequency.
  std::optional<int> term;             ///< TAYTERM.
};

/// The first two axes of an image. Pixels are given in the order that comes nearest to east towards
/// small x and north towards large y; only `sky` says where they are.
struct FitsGrid {
  std::filesystem::path path;
  ImageGeometry geometry;  ///< Its scale is zero when the file gives none.
  std::optional<SkyMap> sky;
  Point reference;   ///< CRPIX, from 0.
  std::string unit;  ///< BUNIT, or empty.
};

/// What the header of an image or a cube says.
struct FitsPlanes : FitsGrid {
  bool apparent = false;       ///< APPARENT = T.
  bool unfinished = false;     ///< UNFINISH = T.
  std::string spectral_frame;  ///< As FITS SPECSYS spells it; empty when unknown.
  double start_time_s = 0;     ///< A Modified Julian Date; 0 when the file gives none.
  std::optional<MovingBody> body;
  std::vector<FitsPlane> planes;
  std::string regridding;  ///< As in Observation.
  VelocityScale line;
};

/// An open FITS image. Every failure is an InputError that names the file.
class FitsPlaneReader {
 public:
  explicit FitsPlaneReader(const std::filesystem::path& path);
  ~FitsPlaneReader();

  const std::filesystem::path& path() const { return grid_.path; }
  const FitsGrid& grid() const { return grid_; }
  /// The header's own; none where a table gives one for each plane.
  std::optional<Beam> beam() const;
  /// For each plane of the file: the header's, or its own from the table BEAMS. None without
  /// either.
  std::vector<Beam> beams() const;
  /// Along all the axes after the first two.
  std::int64_t plane_count() const;

  /// Lists the planes along the spectral and STOKES axes, in either order, and reads no pixel.
  FitsPlanes list() const;
  /// For a file that must not be a cube, and whose further axes may then be anything.
  FitsPlane only_plane() const;

  /// Blank pixels are NaN.
  HostImage read_as_stored(const FitsPlane& plane) const;
  /// Blank pixels are zero. An infinite one is an InputError.
  HostImage read(const FitsPlane& plane) const;

 private:
  std::unique_ptr<FitsReader> file_;
  std::vector<long long> shape_;
  std::unique_ptr<FitsWcs> wcs_;
  Orientation order_;
  FitsGrid grid_;
};

inline FitsPlanes read_fits_planes(const std::filesystem::path& path) {
  return FitsPlaneReader(path).list();
}

/// Whether this FITS file has pixels in any of its units, and is not one of visibilities.
bool holds_image(const std::filesystem::path& path);

}  // namespace uvsplat
