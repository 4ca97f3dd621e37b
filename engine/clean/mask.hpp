#pragma once

#include <filesystem>

#include "engine/core/host_image.hpp"
#include "engine/formats/fits/sky_map.hpp"
#include "engine/formats/text/region_file.hpp"

namespace uvsplat {

/// A FITS image whose non-zero pixels may be cleaned, or a DS9 region file.
class Mask {
 public:
  /// Throws InputError, also when no pixel is set.
  explicit Mask(const std::filesystem::path& path);

  /// The mask's size and scale where `wanted` has none. Throws InputError if the mask then misses
  /// that image, or has no place on the sky and other pixels. Regions have no size or scale, so
  /// call it again once those are chosen.
  ImageGeometry complete(ImageGeometry wanted, const SkyDirection& centre) const;
  /// Ones and zeros, on a geometry from complete(). Throws InputError if the mask misses it.
  HostImage pixels(const ImageGeometry& geometry) const;

 private:
  void check_same_pixels(const ImageGeometry& wanted) const;
  HostImage file_on(const ImageGeometry& geometry) const;
  [[noreturn]] void reject_as_missing(const ImageGeometry& geometry) const;

  std::string name_;
  HostImage file_;
  std::optional<SkyMap> sky_;  ///< Of the file's pixels.
  std::vector<Region> regions_;
  mutable SkyDirection centre_;  ///< As last given to complete().
};

}  // namespace uvsplat
