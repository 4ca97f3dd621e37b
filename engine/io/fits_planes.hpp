#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/observation.hpp"
#include "engine/core/polarisation.hpp"

namespace uvsplat {

class FitsReader;

struct FitsPlane {
  std::int64_t index = 0;  ///< Its place in the file.
  /// I without a STOKES axis. IMAGPART = T, or a name such as a-XYi-model.fits, marks an imaginary
  /// part.
  Product product = Product::i;
  std::optional<double> frequency_hz;  ///< Of a Taylor term, the reference frequency.
  std::optional<int> term;             ///< TAYTERM.
};

/// What the header of an image or a cube says, with east towards small x and north towards large y.
struct FitsPlanes {
  std::filesystem::path path;
  ImageGeometry geometry;                 ///< Its scale is zero when the file gives none.
  std::optional<SkyDirection> direction;  ///< Of the reference pixel.
  double reference_x = 0;                 ///< From 0.
  double reference_y = 0;
  std::string projection;  ///< Such as "SIN" or "TAN".
  double slant = 0;        ///< Of a SIN projection, from PV2_1 and PV2_2.
  std::string unit;        ///< BUNIT, or empty.
  bool apparent = false;   ///< APPARENT = T.
  std::vector<FitsPlane> planes;
};

/// Lists the planes along the FREQ and STOKES axes, in either order, and reads no pixel.
FitsPlanes read_fits_planes(const std::filesystem::path& path);

/// Reads the planes of one file, one at a time.
class FitsPlaneReader {
 public:
  explicit FitsPlaneReader(const std::filesystem::path& path);
  ~FitsPlaneReader();

  const std::filesystem::path& path() const;
  /// Blank pixels and those beyond the horizon are zero. An infinite one is an InputError.
  HostImage read(const FitsPlane& plane);

 private:
  std::unique_ptr<FitsReader> file_;
};

}  // namespace uvsplat
