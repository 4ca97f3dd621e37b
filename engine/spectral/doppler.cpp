#include "engine/spectral/doppler.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Core>
#include <erfa.h>
#include <erfam.h>
#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

using Eigen::Vector3d;

/// The Earth's turning bends the factor by 3 cm/s between knots so far apart.
constexpr double max_knot_step_s = 300;

Vector3d unit_vector(const SkyDirection& direction) {
  const SkyDirection icrs = in_j2000(direction);
  Vector3d unit;
  eraS2c(icrs.ra_rad, icrs.dec_rad, unit.data());
  return unit;
}

Vector3d towards_galactic(double speed_m_s, double longitude_deg, double latitude_deg) {
  return speed_m_s *
         unit_vector({longitude_deg * degree_rad, latitude_deg * degree_rad, "GALACTIC", {}});
}

/// The barycentre's velocity in a frame that does not move with the Earth, as casacore has it.
Vector3d solar_motion_m_s(std::string_view frame) {
  if (frame == lsrk_frame) {
    // Towards 18h, +30° of B1900.
    return 20e3 * unit_vector({270.959540 * degree_rad, 30.004669 * degree_rad});
  }
  if (frame == "LOCALGRP") return towards_galactic(308e3, 105, -7);
  if (frame == "CMBDIPOL") return towards_galactic(369.5e3, 264.4, 48.4);
  if (frame != "LSRD" && frame != "GALACTOC") return Vector3d::Zero();
  return towards_galactic(9e3, 0, 0) + towards_galactic(frame == "LSRD" ? 12e3 : 232e3, 90, 0) +
         towards_galactic(7e3, 0, 90);
}

// NOLINTBEGIN(modernize-avoid-c-arrays): ERFA takes them.
Vector3d orbital_velocity_m_s(double time_s) {
  double heliocentric[2][3];
  double barycentric[2][3];
  eraEpv00(ERFA_DJM0, terrestrial_mjd(time_s), heliocentric, barycentric);
  return Vector3d(barycentric[1]) * ERFA_DAU / day_s;
}

/// Nutation and the wander of the pole would add under 3 cm/s.
Vector3d diurnal_velocity_m_s(const std::array<double, 3>& site_m, double time_s) {
  const double rate = 2 * pi * earth_turns_per_day / day_s;
  Vector3d fixed(-rate * site_m[1], rate * site_m[0], 0);
  double to_earth[3][3];
  eraPmat06(ERFA_DJM0, terrestrial_mjd(time_s), to_earth);
  eraRz(eraGmst06(ERFA_DJM0, time_s / day_s, ERFA_DJM0, terrestrial_mjd(time_s)), to_earth);
  Vector3d velocity;
  eraTrxp(to_earth, fixed.data(), velocity.data());
  return velocity;
}
// NOLINTEND(modernize-avoid-c-arrays)

/// A frequency in a frame other than the source's, over the same at the barycentre.
double over_barycentric(const Sightline& sightline, std::string_view frame, double time_s) {
  Vector3d velocity =
      is_terrestrial(frame) ? orbital_velocity_m_s(time_s) : Vector3d(-solar_motion_m_s(frame));
  if (frame == topocentric_frame) velocity += diurnal_velocity_m_s(sightline.site_m, time_s);
  const auto moved = sightline.track ? sightline.track(time_s) : std::nullopt;
  const Vector3d beta = velocity / light_speed_m_s;
  return (1 + beta.dot(unit_vector(moved.value_or(sightline.direction)))) /
         std::sqrt(1 - beta.squaredNorm());
}

double source_over_barycentric(const Sightline& sightline, double time_s) {
  const auto& [speed_at, from_site] = sightline.recession;
  const std::optional<double> speed_m_s = speed_at ? speed_at(time_s) : std::nullopt;
  if (!speed_m_s) {
    throw InputError(fmt::format(
        "the frame of the source needs an ephemeris, and the field has none{}; attach one with "
        "CASA's fixplanets, or choose another --frame",
        speed_at ? " for " + iso_time(time_s) : ""));
  }
  const double beta = *speed_m_s / light_speed_m_s;
  return over_barycentric(sightline, from_site ? topocentric_frame : "GEOCENTR", time_s) *
         std::sqrt((1 + beta) / (1 - beta));
}

}  // namespace

std::array<double, 3> site_of(std::span<const Station> stations) {
  constexpr double max_reach_m = 1e6;
  std::vector<Vector3d> places;
  Vector3d sum = Vector3d::Zero();
  for (const Station& station : stations) {
    const Vector3d place(station.position_m.data());
    if (place.norm() > 6.3e6 && place.norm() < 6.5e6) sum += places.emplace_back(place);
  }
  const Vector3d middle = sum / std::max<double>(static_cast<double>(places.size()), 1);
  const auto is_far = [&](const Vector3d& place) { return (place - middle).norm() > max_reach_m; };
  if (std::ranges::any_of(places, is_far)) return {};
  return {middle.x(), middle.y(), middle.z()};
}

bool same_spectral_frame(std::string_view a, std::string_view b) {
  const auto plain = [](std::string_view frame) {
    return frame == "HELIOCEN" ? "BARYCENT" : frame;
  };
  return plain(a) == plain(b);
}

bool is_terrestrial(std::string_view frame) {
  return frame == topocentric_frame || frame == "GEOCENTR";
}

double doppler_factor(const Sightline& sightline, std::string_view from, std::string_view to,
                      double time_s) {
  if (same_spectral_frame(from, to)) return 1;
  const auto in = [&](std::string_view frame) {
    return frame == source_frame ? source_over_barycentric(sightline, time_s)
                                 : over_barycentric(sightline, frame, time_s);
  };
  return in(to) / in(from);
}

DopplerTrack::DopplerTrack(const Sightline& sightline, std::string_view from, std::string_view to,
                           std::span<const double> times_s) {
  if (same_spectral_frame(from, to) || times_s.empty()) return;
  for (std::size_t i = 0; i < times_s.size(); ++i) {
    if (i > 0 && i + 1 < times_s.size() && times_s[i + 1] - times_s_.back() <= max_knot_step_s)
      continue;
    times_s_.push_back(times_s[i]);
    factors_.push_back(doppler_factor(sightline, from, to, times_s[i]));
  }
  lowest_ = std::ranges::min(factors_);
  highest_ = std::ranges::max(factors_);
}

double DopplerTrack::at(double time_s) const {
  if (times_s_.empty()) return 1;
  const std::size_t later = std::ranges::upper_bound(times_s_, time_s) - times_s_.begin();
  if (later == 0 || later == times_s_.size())
    return later == 0 ? factors_.front() : factors_.back();
  return std::lerp(factors_[later - 1], factors_[later],
                   (time_s - times_s_[later - 1]) / (times_s_[later] - times_s_[later - 1]));
}

}  // namespace uvsplat
