#include "engine/sky/simulator/gain_errors.hpp"

#include <cmath>

#include "engine/core/units.hpp"
#include "engine/sky/simulator/noise.hpp"

namespace uvsplat {
namespace {

constexpr double drift_time_s = 1800;

/// The logarithm passes smoothly from one random draw to the next, and keeps its variance.
std::complex<double> log_gain(const Simulation& simulation, int antenna, double time_s) {
  const double place = (time_s - simulation.time_s(0)) / drift_time_s;
  const auto draw = [&](int later) {
    const auto index = static_cast<std::uint64_t>(place + later);
    return normal_pair(~simulation.seed, index * simulation.array.antennas.size() + antenna);
  };
  const double angle = (place - std::floor(place)) * pi / 2;
  const std::complex<double> normal = std::cos(angle) * draw(0) + std::sin(angle) * draw(1);
  return {simulation.gain_errors.amplitude * normal.real(),
          simulation.gain_errors.phase_rad * normal.imag()};
}

}  // namespace

void apply_gain_errors(const Simulation& simulation, TrackRows& rows) {
  if (simulation.gain_errors == GainErrors()) return;
  const std::size_t row_size = rows.value.size() / rows.size();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Complex gain(
        std::exp(log_gain(simulation, rows.antenna1[row], rows.time_s[row]) +
                 std::conj(log_gain(simulation, rows.antenna2[row], rows.time_s[row]))));
    for (Complex& value : std::span(rows.value).subspan(row * row_size, row_size)) value *= gain;
  }
}

}  // namespace uvsplat
