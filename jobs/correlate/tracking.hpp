#pragma once

#include <span>

#include "engine/core/observation.hpp"
#include "engine/formats/voltages/utc.hpp"
#include "engine/samples/samples.hpp"
#include "engine/sky/simulator/array.hpp"

namespace uvsplat {

/// Where antennas stand as seen from a J2000 direction, with ERFA's precession, nutation, bending
/// of light and annual aberration at the start.
class Tracking {
 public:
  Tracking(std::span<const Antenna> antennas, const SkyDirection& centre, const Instant& start,
           double ut1_less_utc_s = 0);

  /// From the first antenna, in metres. A wavefront reaches an antenna w / c before that one.
  std::vector<Uvw> positions_m(double since_start_s) const;
  /// The greatest distance from the first antenna.
  double reach_m() const;

 private:
  std::vector<Vector3> offsets_m_;
  std::array<Vector3, 3> axes_;  ///< u, v and w, about the pole of the date.
  double start_angle_rad_;
};

/// The Earth's, in radians a second.
double earth_spin();

/// Multiplies sample n by gain · exp(2πi (turns + n · turns_per_sample)).
void rotate_fringe(std::span<Complex> samples, Complex gain, double turns, double turns_per_sample);

}  // namespace uvsplat
