#include "engine/voltages/tracking.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/calendar.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

double mean_sun_rad(double centuries) {
  return (280.4665 + 36000.7698 * centuries) * degree_rad;
}

/// Turns a J2000 vector to the frame of the pole and the intermediate origin of the date.
Vector3 of_date(const Vector3& vector, double centuries) {
  const double t = centuries;
  const double node = (125.04455 - 1934.13626 * t) * degree_rad;
  const double sun = 2 * mean_sun_rad(t);
  const double moon = 2 * (218.3165 + 481267.8813 * t) * degree_rad;
  // The pole's coordinates, from the leading terms of the IAU 2006/2000A series.
  const double x =
      arcsec_rad * (-0.017 + t * (2004.192 - t * (0.430 + 0.199 * t)) - 6.844 * std::sin(node) -
                    0.524 * std::sin(sun) - 0.091 * std::sin(moon) + 0.082 * std::sin(2 * node));
  const double y =
      arcsec_rad * (-0.007 - t * (0.026 + 22.407 * t) + 9.205 * std::cos(node) +
                    0.573 * std::cos(sun) + 0.098 * std::cos(moon) - 0.090 * std::cos(2 * node));
  const double z = std::sqrt(1 - x * x - y * y);
  const double along = x * vector[0] + y * vector[1];
  const double tilt = along / (1 + z) + vector[2];
  return {vector[0] - x * tilt, vector[1] - y * tilt, along + z * vector[2]};
}

/// Where a direction appears from the moving Earth.
Vector3 aberrated(const Vector3& direction, double centuries) {
  constexpr double speed = 20.4955 * arcsec_rad;
  constexpr double obliquity = 23.4393 * degree_rad;
  constexpr double eccentricity = 0.0167;
  constexpr double perihelion = 102.94 * degree_rad;
  const double anomaly = (357.529 + 35999.050 * centuries) * degree_rad;
  const double sun = anomaly + perihelion + pi + 2 * eccentricity * std::sin(anomaly);
  const double across = eccentricity * std::cos(perihelion) - std::cos(sun);
  const Vector3 velocity{std::sin(sun) - eccentricity * std::sin(perihelion),
                         across * std::cos(obliquity), across * std::sin(obliquity)};
  Vector3 seen{};
  for (int axis = 0; axis < 3; ++axis) seen[axis] = direction[axis] + speed * velocity[axis];
  const double size = length(seen);
  for (double& part : seen) part /= size;
  return seen;
}

}  // namespace

double earth_spin() {
  return 2 * pi * earth_turns_per_day / day_s;
}

Tracking::Tracking(std::span<const Antenna> antennas, const SkyDirection& centre,
                   const Instant& start, double ut1_less_utc_s)
    : start_angle_rad_(earth_rotation_rad(static_cast<double>(start.whole_s)) +
                       (start.later_s + ut1_less_utc_s) * earth_spin()) {
  const Vector3& origin = antennas.front().position_m;
  for (const Antenna& antenna : antennas) {
    const auto [x, y, z] = antenna.position_m;
    offsets_m_.push_back({x - origin[0], y - origin[1], z - origin[2]});
  }
  const double centuries = (start.mjd_s() - j2000_s) / (36525 * day_s);
  const double x = std::cos(centre.ra_rad);
  const double y = std::sin(centre.ra_rad);
  const double sine = std::sin(centre.dec_rad);
  const double cosine = std::cos(centre.dec_rad);
  axes_ = {of_date({-y, x, 0}, centuries), of_date({-sine * x, -sine * y, cosine}, centuries),
           of_date(aberrated({cosine * x, cosine * y, sine}, centuries), centuries)};
}

std::vector<Uvw> Tracking::positions_m(double since_start_s) const {
  const double angle = start_angle_rad_ + since_start_s * earth_spin();
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  std::vector<Uvw> positions;
  positions.reserve(offsets_m_.size());
  for (const auto& [x, y, z] : offsets_m_) {
    const Vector3 turned{cosine * x - sine * y, sine * x + cosine * y, z};
    positions.push_back({dot(turned, axes_[0]), dot(turned, axes_[1]), dot(turned, axes_[2])});
  }
  return positions;
}

double Tracking::reach_m() const {
  double reach = 0;
  for (const Vector3& offset : offsets_m_) reach = std::max(reach, length(offset));
  return reach;
}

void rotate_fringe(std::span<Complex> samples, Complex gain, double turns,
                   double turns_per_sample) {
  constexpr std::size_t run = 16;
  std::array<Complex, run> ramp;
  for (std::size_t i = 0; i < run; ++i)
    ramp[i] = product(gain, phasor(turns_per_sample * static_cast<double>(i)));
  for (std::size_t first = 0; first < samples.size(); first += run) {
    const Complex start = phasor(turns + turns_per_sample * static_cast<double>(first));
    const std::size_t count = std::min(run, samples.size() - first);
    for (std::size_t i = 0; i < count; ++i)
      samples[first + i] = product(samples[first + i], product(start, ramp[i]));
  }
}

}  // namespace uvsplat
