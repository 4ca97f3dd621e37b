#pragma once

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// What Stokes Q and U say of the linear polarisation. They must outlive it.
class LinearPolarisation {
 public:
  /// `noise_jy` is that of either.
  LinearPolarisation(const HostImage& q, const HostImage& u, double noise_jy)
      : q_(q), u_(u), noise_jy_(noise_jy) {}

  /// √(Q² + U² − σ²), which removes most of the bias of noise (Wardle and Kronberg 1974), or 0.
  HostImage intensity() const;
  // These are NaN where the intensity, or for the fraction Stokes I too, is under 5 σ.
  /// Of the electric vector, in degrees east of north, from −90 to 90.
  HostImage angle_deg() const;
  HostImage fraction(const HostImage& total, double total_noise_jy) const;

 private:
  double intensity_at(std::size_t pixel) const;
  template <class Function>
  HostImage map(Function&& value_at) const;

  const HostImage& q_;
  const HostImage& u_;
  double noise_jy_;
};

}  // namespace uvsplat
