#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// One channel of a cube. A blank one has no pixels.
struct MomentPlane {
  double velocity_km_s = 0;
  double width_km_s = 0;
  HostImage brightness;  ///< What is summed. It is NaN where it means nothing.
  HostImage flat;        ///< The same sky, with even noise.
  HostImage smoothed;    ///< That, convolved with the beam.
};

struct Moments {
  HostImage integral;    ///< Zero where the mask is empty.
  HostImage velocity;    ///< The mean, weighted by brightness, where the integral is significant.
  HostImage dispersion;  ///< About that.
  HostImage peak;        ///< Of all channels.
};

/// Sums the emission of a cube as its channels pass, and holds three at a time. Emission is what
/// stands out from each plane's own noise, once the cube is smoothed on the sky and over three
/// channels, with all that joins it at twice that noise.
class MomentMaps {
 public:
  /// `take_mask` gets ones and zeros for each channel in turn, counted from 0.
  MomentMaps(const ImageGeometry& geometry, std::function<void(int, const HostImage&)> take_mask);

  /// In the order of the channels.
  void add(MomentPlane plane);
  Moments finish();

 private:
  /// Times the powers of the velocity, less `origin`.
  struct Sums {
    double zeroth = 0;
    double first = 0;
    double second = 0;
    double variance = 0;  ///< Of the zeroth.
  };

  void sum_present(const MomentPlane* next);
  HostImage find_emission(const MomentPlane* next, float noise) const;

  ImageGeometry geometry_;
  std::function<void(int, const HostImage&)> take_mask_;
  int channel_ = 0;
  std::optional<MomentPlane> present_;
  HostImage earlier_;  ///< The smoothed plane before it.
  std::vector<Sums> sums_;
  double origin_km_s_ = 0;
  std::array<double, 2> range_km_s_{INFINITY, -INFINITY};
  HostImage peak_;
};

}  // namespace uvsplat
