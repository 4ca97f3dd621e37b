#pragma once

#include <filesystem>

#include "api/region_file.hpp"
#include "engine/io/fits_image.hpp"

namespace uvsplat {

/// A FITS image whose non-zero pixels may be cleaned, or a DS9 region file.
class Mask {
 public:
  /// Throws InputError, also when no pixel is set.
  explicit Mask(const std::filesystem::path& path);

  /// The mask's size and scale where `wanted` has none. Throws InputError unless the mask then lies
  /// on that image's pixels. Regions have no size or scale, so call it again once those are chosen.
  ImageGeometry complete(ImageGeometry wanted, const SkyDirection& centre) const;
  /// Ones and zeros, on a geometry from complete(). Throws InputError if regions miss it.
  HostImage pixels(const ImageGeometry& geometry) const;

 private:
  std::string name_;
  FitsImage file_;
  std::vector<Region> regions_;
  mutable SkyDirection centre_;  ///< As last given to complete().
};

}  // namespace uvsplat
