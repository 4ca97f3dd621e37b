#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/polarisation.hpp"

namespace uvsplat {

/// Power patterns from a FITS file: about its reference pixel, with the zenith towards its north.
class BeamFile {
 public:
  /// Throws InputError unless the file has these products, or Stokes I alone.
  BeamFile(std::filesystem::path path, const std::vector<Product>& products);

  /// Throws InputError unless its planes come near all of these frequencies.
  void check_covers(double lowest_hz, double highest_hz) const;
  /// At direction cosines towards the file's east and north. Each of the two nearest planes is
  /// scaled to the frequency.
  double power(Product product, double hz, double east, double north) const;
  /// The narrowest half-power width of any plane, when scaled to this frequency.
  double width_rad(double hz) const;

 private:
  struct Plane {
    double hz = 0;  ///< 0 where the file gives none; then it is not scaled.
    HostImage image;
    double width_rad = 0;

    double stretch(double wanted_hz) const { return hz > 0 ? wanted_hz / hz : 1; }
  };

  double power_in(const Plane& plane, double hz, double east, double north) const;

  std::filesystem::path path_;
  double reference_x_ = 0;
  double reference_y_ = 0;
  std::map<Product, std::vector<Plane>> planes_;  ///< By rising frequency.
};

}  // namespace uvsplat
