#pragma once

#include "engine/core/units.hpp"

namespace uvsplat {

/// What turns a line's frequencies into velocities.
struct VelocityScale {
  double rest_hz = 0;    ///< 0 when it is not known.
  bool optical = false;  ///< c(ν₀/ν − 1), and not radio's c(1 − ν/ν₀).

  double velocity_m_s(double hz) const {
    return light_speed_m_s * (rest_hz - hz) / (optical ? hz : rest_hz);
  }
  double frequency_hz(double velocity_m_s) const {
    const double beta = velocity_m_s / light_speed_m_s;
    return optical ? rest_hz / (1 + beta) : rest_hz * (1 - beta);
  }
  bool operator==(const VelocityScale&) const = default;
};

}  // namespace uvsplat
