#pragma once

#include <span>

#include "engine/core/geometry.hpp"

namespace uvsplat {

/// The second moments of a Gaussian, in square pixels. Those of a convolution add up.
struct Covariance {
  double xx = 0;
  double xy = 0;
  double yy = 0;
};

Covariance covariance_of(const Beam& beam, double scale_rad);
/// What turns `own` into `wanted`. Along an axis where `own` is the wider, it is a point.
Covariance smoothing_between(const Beam& own, const Beam& wanted, double scale_rad);

/// The beam of least area to which all of these can be smoothed. There is at least one.
Beam common_beam(std::span<const Beam> beams);

double solid_angle_sr(const Beam& beam);
/// The Rayleigh-Jeans temperature of a jansky in this solid angle.
double kelvin_per_jansky(double solid_angle_sr, double frequency_hz);

}  // namespace uvsplat
