#include <algorithm>

#include "engine/core/dispersion.hpp"
#include "engine/core/phasor.hpp"
#include "engine/sky/simulator/direct_sum.hpp"

namespace uvsplat {
namespace {

/// The pulse's mean flux in each channel, over the time step about `time_s`.
std::vector<double> spectrum_at(const Simulation& simulation, const Burst& burst, double time_s) {
  // A channel is summed in parts, as the pulse sweeps across it too.
  constexpr int parts = 16;
  const Band& band = simulation.band;
  const double top_s = dispersion_delay_s(burst.dm, band.frequency_hz(band.channels - 1));
  const double half_step_s = simulation.interval_s / 2;
  std::vector<double> flux(band.channels);
  for (int channel = 0; channel < band.channels; ++channel) {
    for (int part = 0; part < parts; ++part) {
      const double hz = band.frequency_hz(channel) + ((part + 0.5) / parts - 0.5) * band.step_hz();
      const double middle_s = burst.time_s + dispersion_delay_s(burst.dm, hz) - top_s - time_s;
      const double overlap_s = std::min(middle_s + burst.width_s / 2, half_step_s) -
                               std::max(middle_s - burst.width_s / 2, -half_step_s);
      flux[channel] += burst.flux_jy * std::max(overlap_s, 0.0) / (simulation.interval_s * parts);
    }
  }
  return flux;
}

}  // namespace

void add_bursts(const Simulation& simulation, const TrackRows& rows,
                std::span<std::complex<double>> stokes_i) {
  const Band& band = simulation.band;
  for (const Burst& burst : simulation.bursts) {
    const double n = n_minus_1(burst.l * burst.l + burst.m * burst.m);
    std::vector<double> flux;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (row == 0 || rows.time_s[row] != rows.time_s[row - 1])
        flux = spectrum_at(simulation, burst, rows.time_s[row] - simulation.time_s(0));
      const Uvw& uvw = rows.uvw_m[row];
      const double delay_s = (uvw.u * burst.l + uvw.v * burst.m + uvw.w * n) / light_speed_m_s;
      for (int channel = 0; channel < band.channels; ++channel) {
        if (flux[channel] == 0) continue;
        stokes_i[row * band.channels + channel] +=
            flux[channel] * phasor<double>(delay_s * band.frequency_hz(channel));
      }
    }
  }
}

}  // namespace uvsplat
