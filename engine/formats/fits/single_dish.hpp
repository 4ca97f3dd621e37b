#pragma once

#include <mutex>
#include <optional>
#include <span>

#include "engine/formats/fits/fits_planes.hpp"

namespace uvsplat {

/// An image or a cube of low resolution, which has the large scales that an array misses.
class SingleDish {
 public:
  /// Throws InputError unless it has a place on the sky, a beam and a unit of brightness.
  SingleDish(const std::filesystem::path& path, const Observation& observation);

  /// Throws InputError unless it covers each of these bands, and the middle of this image, and has
  /// the first product. Returns whether it covers the image's corners too.
  bool check_coverage(std::span<const ChannelEdges> bands, Product first,
                      const ImageGeometry& geometry) const;

  struct View {
    HostImage brightness;  ///< In Jy/sr; NaN where the file has nothing.
    Beam beam;
  };
  /// The mean over a band, on an image's pixels; nothing for a product that it lacks. Any thread
  /// may call it.
  std::optional<View> view(ChannelEdges band, Product product, const ImageGeometry& geometry) const;

 private:
  double jy_per_sr(const FitsPlane& plane, double band_hz) const;

  FitsPlaneReader reader_;
  mutable std::mutex reading_;
  Observation observation_;
  std::vector<FitsPlane> planes_;
  std::vector<Beam> beams_;
  bool is_cube_ = false;
};

}  // namespace uvsplat
