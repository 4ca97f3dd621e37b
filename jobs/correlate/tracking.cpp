#include "jobs/correlate/tracking.hpp"

#include <algorithm>
#include <cmath>

#include <erfa.h>
#include <erfam.h>

#include "engine/core/calendar.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {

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
  const double x = std::cos(centre.ra_rad);
  const double y = std::sin(centre.ra_rad);
  const double sine = std::sin(centre.dec_rad);
  const double cosine = std::cos(centre.dec_rad);
  axes_ = {{{-y, x, 0}, {-sine * x, -sine * y, cosine}}};
  eraASTROM earth;
  double origins_rad = 0;
  eraApci13(ERFA_DJM0, terrestrial_mjd(start.mjd_s()), &earth, &origins_rad);
  for (int axis = 0; axis < 2; ++axis) eraRxp(earth.bpn, axes_[axis].data(), axes_[axis].data());
  double ra_rad = 0;
  double dec_rad = 0;
  eraAtciqz(centre.ra_rad, centre.dec_rad, &earth, &ra_rad, &dec_rad);
  eraS2c(ra_rad, dec_rad, axes_[2].data());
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
