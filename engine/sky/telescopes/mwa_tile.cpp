#include "engine/sky/telescopes/mwa_tile.hpp"

#include <cmath>
#include <complex>

#include <erfa.h>
#include <erfam.h>

#include "engine/core/phasor.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {

std::vector<Jones> mwa_response(const EarthVector& site_m, std::span<const int> delays, double hz,
                                std::span<const Incidence> sightlines) {
  // The figures of the MWA's own mwa_pb.
  constexpr double spacing_m = 1.1;
  constexpr double dipole_height_m = 0.278;
  constexpr double delay_step_s = 435e-12;
  constexpr int switched_off = 32;

  EarthVector position_m = site_m;
  double longitude = 0;
  double latitude = 0;
  double altitude_m = 0;
  eraGc2gd(ERFA_WGS84, position_m.data(), &longitude, &latitude, &altitude_m);
  EarthVector up{};
  eraS2c(longitude, latitude, up.data());
  const EarthVector east{-std::sin(longitude), std::cos(longitude), 0};
  const EarthVector north = earth::cross(up, east);

  const double turns_per_m = hz / light_speed_m_s;
  const auto with_image = [&](double height) {
    return std::sin(2 * pi * turns_per_m * dipole_height_m * height);
  };
  std::vector<Jones> responses(sightlines.size());
  for (std::size_t i = 0; i < responses.size(); ++i) {
    const Incidence& line = sightlines[i];
    const double height = earth::dot(up, line.towards);
    if (height <= 0) continue;
    const double per_column = turns_per_m * spacing_m * earth::dot(east, line.towards);
    const double per_row = -turns_per_m * spacing_m * earth::dot(north, line.towards);
    std::complex<double> gain = 0;
    for (int row = 0; row < 4; ++row) {
      for (int column = 0; column < 4; ++column) {
        const int delay = delays[4 * row + column];
        if (delay == switched_off) continue;
        gain += phasor<double>((column - 1.5) * per_column + (row - 1.5) * per_row -
                               hz * delay_step_s * delay);
      }
    }
    gain *= with_image(height) / with_image(1) / 16;
    responses[i] = {gain * earth::dot(east, line.north), gain * earth::dot(east, line.east),
                    gain * earth::dot(north, line.north), gain * earth::dot(north, line.east)};
  }
  return responses;
}

}  // namespace uvsplat
