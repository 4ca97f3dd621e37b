#pragma once

#include <memory>
#include <optional>

#include "engine/ops/backend.hpp"

namespace uvsplat {

/// The rms about each pixel, within a Gaussian window.
class LocalRms {
 public:
  /// The window's width is its full width at half maximum.
  LocalRms(Backend& backend, const ImageGeometry& geometry, double window_pixels);

  void measure(const Image& residual);
  /// The lowest rms over the local one, where an rms below `floor_jy` counts as that. It is 1 where
  /// nothing was measured, and lasts until the next call.
  const Image& weight(double floor_jy);

 private:
  Backend& backend_;
  double window_pixels_;
  BlockImage rms_;
  std::unique_ptr<Image> weight_;
  std::optional<double> floor_jy_;  ///< That of `weight_`, while it is up to date.
};

}  // namespace uvsplat
