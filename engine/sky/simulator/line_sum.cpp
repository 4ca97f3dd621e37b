#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/sky/component_model.hpp"
#include "engine/sky/simulator/direct_sum.hpp"
#include "engine/spectral/doppler.hpp"

namespace uvsplat {
namespace {

/// A component's flux in the channels that it reaches.
struct LineProfile {
  int first = 0;
  std::vector<double> flux_jy;
};

/// Each channel has the mean over its width. `to_lsrk` is the Doppler factor.
LineProfile profile_of(const LineComponent& line, const Simulation& simulation, double to_lsrk) {
  constexpr double reach_in_dispersions = 6;
  const Band& band = simulation.band;
  const VelocityScale scale{simulation.rest_hz};
  const double width_m_s = light_speed_m_s * band.step_hz() * to_lsrk / scale.rest_hz;
  const auto share_below = [&](double offset_m_s) {
    return std::erf(offset_m_s / (std::numbers::sqrt2 * line.dispersion_m_s)) / 2;
  };
  LineProfile profile;
  for (int channel = 0; channel < band.channels; ++channel) {
    const double offset_m_s =
        scale.velocity_m_s(band.frequency_hz(channel) * to_lsrk) - line.velocity_m_s;
    if (std::abs(offset_m_s) > reach_in_dispersions * line.dispersion_m_s + width_m_s) continue;
    if (profile.flux_jy.empty()) profile.first = channel;
    profile.flux_jy.push_back(
        line.source.flux_jy / width_m_s *
        (share_below(offset_m_s + width_m_s / 2) - share_below(offset_m_s - width_m_s / 2)));
  }
  return profile;
}

/// A line is so narrow that one frequency serves for the component's size.
void add_line(const SkyComponent& source, const LineProfile& profile, const Band& band,
              const Uvw& uvw_m, std::complex<double>* spectrum) {
  const double n = n_minus_1(source.l * source.l + source.m * source.m);
  const double delay_s = (uvw_m.u * source.l + uvw_m.v * source.m + uvw_m.w * n) / light_speed_m_s;
  const double middle_hz =
      band.frequency_hz(profile.first + static_cast<int>(profile.flux_jy.size() / 2));
  const double envelope =
      std::exp(-GaussianDecay(source)(uvw_m) * std::pow(middle_hz / light_speed_m_s, 2));
  std::complex<double> fringe =
      envelope * phasor<double>(delay_s * band.frequency_hz(profile.first));
  const std::complex<double> step = phasor<double>(delay_s * band.step_hz());
  for (std::size_t i = 0; i < profile.flux_jy.size(); ++i, fringe = product(fringe, step))
    spectrum[profile.first + i] += profile.flux_jy[i] * fringe;
}

}  // namespace

void add_lines(const Simulation& simulation, const TrackRows& rows,
               std::span<std::complex<double>> stokes_i) {
  const std::vector<LineComponent>& lines = simulation.sky.lines;
  if (lines.empty()) return;
  std::vector<Station> stations;
  stations.reserve(simulation.array.antennas.size());
  for (const Antenna& antenna : simulation.array.antennas)
    stations.push_back({.position_m = antenna.position_m});
  const Sightline sightline{simulation.centre, site_of(stations)};
  std::vector<LineProfile> profiles(lines.size());
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    const double time_s = rows.time_s[first];
    end = std::ranges::upper_bound(rows.time_s, time_s) - rows.time_s.begin();
    const double to_lsrk = doppler_factor(sightline, topocentric_frame, lsrk_frame, time_s);
    parallel_for(lines.size(),
                 [&](std::size_t i) { profiles[i] = profile_of(lines[i], simulation, to_lsrk); });
    parallel_for(end - first, [&](std::size_t place) {
      const std::size_t row = first + place;
      for (std::size_t i = 0; i < lines.size(); ++i) {
        add_line(lines[i].source, profiles[i], simulation.band, rows.uvw_m[row],
                 &stokes_i[row * simulation.band.channels]);
      }
    });
  }
}

}  // namespace uvsplat
