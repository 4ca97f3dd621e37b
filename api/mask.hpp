#pragma once

#include <filesystem>

#include "engine/io/fits_image.hpp"

namespace uvsplat {

/// A FITS image whose non-zero pixels may be cleaned.
class Mask {
 public:
  /// Throws InputError, also when no pixel is set.
  explicit Mask(const std::filesystem::path& path);

  /// The mask's size and scale where `wanted` has none. Throws InputError unless the mask then lies
  /// on that image's pixels.
  ImageGeometry complete(ImageGeometry wanted, const SkyDirection& centre) const;
  /// Ones and zeros, on a geometry from complete().
  HostImage pixels(const ImageGeometry& geometry) const;

 private:
  std::string name_;
  FitsImage file_;
};

}  // namespace uvsplat
