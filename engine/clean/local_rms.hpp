#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "engine/clean/clean_settings.hpp"
#include "engine/ops/backend.hpp"

namespace uvsplat {

/// The rms about each pixel: within a Gaussian window, or as a map gives it.
class LocalRms {
 public:
  /// The window's width is its full width at half maximum.
  LocalRms(Backend& backend, const ImageGeometry& geometry, double window_pixels,
           LocalRmsSettings settings = {});

  void measure(const Image& residual);
  /// The lowest rms over the local one, to the power of the strength, where an rms below `floor_jy`
  /// counts as that. It is 1 where nothing was measured, 0 where a map is blank, and lasts until
  /// the next call.
  const Image& weight(double floor_jy);
  /// The lowest rms; 0 where the weighted residual shows that itself as its noise.
  double stated_noise_jy() const;

 private:
  double lowest_jy() const;

  Backend& backend_;
  double window_pixels_;
  LocalRmsSettings settings_;
  BlockImage rms_;
  std::unique_ptr<Image> weight_;
  std::optional<double> floor_jy_;  ///< That of `weight_`, while it is up to date.
};

/// One plane of noise levels, whose blank pixels become zero. Throws InputError.
HostImage read_rms_image(const std::filesystem::path& path);

}  // namespace uvsplat
