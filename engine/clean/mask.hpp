#pragma once

#include <filesystem>
#include <memory>

#include "engine/clean/mask_planes.hpp"
#include "engine/formats/text/region_file.hpp"

namespace uvsplat {

/// A FITS image or cube whose non-zero pixels may be cleaned, or a DS9 region file.
class Mask {
 public:
  /// Throws InputError, also when no pixel is set.
  explicit Mask(const std::filesystem::path& path);

  /// The mask's size and scale where `wanted` has none. Throws InputError if the mask then misses
  /// that image, or has no place on the sky and other pixels. Regions have no size or scale, so
  /// call it again once those are chosen.
  ImageGeometry complete(ImageGeometry wanted, const SkyDirection& centre) const;
  bool is_cube() const { return file_ && file_->is_cube(); }
  /// As MaskPlanes::match.
  void match(const Observation& observation, std::span<const ChannelEdges> bands, bool by_number);
  /// Ones and zeros for some planes, on a geometry from complete(). Without any it is for all, and
  /// throws InputError if the mask misses the image.
  HostImage pixels(const ImageGeometry& geometry, std::span<const MaskedPlane> planes = {}) const;

 private:
  void check_same_pixels(const ImageGeometry& wanted) const;
  HostImage file_on(const ImageGeometry& geometry, std::span<const MaskedPlane> planes) const;
  [[noreturn]] void reject_as_missing(const ImageGeometry& geometry) const;

  std::string name_;
  std::unique_ptr<MaskPlanes> file_;  ///< Null for regions.
  std::optional<SkyMap> sky_;         ///< Of the file's pixels.
  std::vector<Region> regions_;
  mutable SkyDirection centre_;  ///< As last given to complete().
};

}  // namespace uvsplat
