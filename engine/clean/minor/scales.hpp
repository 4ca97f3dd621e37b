#pragma once

#include <limits>
#include <vector>

#include "engine/clean/minor/primitives.hpp"
#include "engine/ops/scale_profile.hpp"
#include "engine/ops/search_image.hpp"

namespace uvsplat::minor {

/// One size of component. Nothing in it is as large as an image.
struct Scale {
  ScaleProfile profile;
  double bias = 1;
  RadialFilter spectrum;
  /// As in ListProblem, but without the gain. Each is empty until the PSFs have been seen at this
  /// scale, unless it is the same at every scale.
  Matrix to_peak;
  Matrix to_flux;
  Place calibrated_reach{-1, -1};  ///< Of the patches that a list last calibrated it with.
  bool dropped = false;
  /// The magnitude of its peak when it was last searched, times the bias.
  double peak = std::numeric_limits<double>::infinity();

  bool is_point() const { return profile.scale == 0; }
};

/// One for each channel, or the Taylor terms' moments.
std::vector<const Image*> psfs_of(std::span<const CleanPlane> planes, const Joining& joining);

/// A few numbers that all but tell these images from any others.
std::vector<double> fingerprint(Backend& backend, std::span<const Image* const> images);

/// Sets the scale's matrices from the PSFs, convolved with it twice. Returns false if they cannot
/// measure a component of this size.
bool calibrate(Scale& scale, Backend& backend, std::span<const Image* const> psfs,
               const Joining& joining);

/// Keeps the scales from one minor cycle to the next, while the PSFs and the settings stay.
class ScaleCache {
 public:
  std::vector<Scale>& scales_for(Backend& backend, Primitives& primitives,
                                 std::span<const CleanPlane> planes,
                                 const MinorCycleSettings& settings, const RunContext& context);

 private:
  struct Key {
    ImageGeometry geometry;
    Multiscale multiscale;
    std::vector<double> channel_weights;
    std::vector<double> spectral_fit;
    bool squared = false;
    std::vector<double> psfs;  ///< Their fingerprint.

    bool operator==(const Key&) const = default;
  };

  Key key_;
  std::vector<Scale> scales_;
};

}  // namespace uvsplat::minor
