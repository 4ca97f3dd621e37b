#pragma once

namespace uvsplat {

/// How much later than at an infinite frequency a pulse arrives. `dm` is in pc/cm³.
inline double dispersion_delay_s(double dm, double frequency_hz) {
  constexpr double seconds_hz2_per_dm = 4.148808e15;
  return seconds_hz2_per_dm * dm / (frequency_hz * frequency_hz);
}

/// The time that a pulse takes to cross a band of this width about this frequency.
inline double dispersion_smear_s(double dm, double frequency_hz, double width_hz) {
  return 2 * dispersion_delay_s(dm, frequency_hz) * width_hz / frequency_hz;
}

}  // namespace uvsplat
