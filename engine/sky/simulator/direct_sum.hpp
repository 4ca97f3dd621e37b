#pragma once

#include <complex>
#include <span>
#include <vector>

#include "engine/samples/samples.hpp"
#include "engine/sky/simulator/sky.hpp"

namespace uvsplat {

/// Channels of equal width, side by side.
struct Band {
  double centre_hz = 0;
  double width_hz = 0;
  int channels = 0;

  double step_hz() const { return width_hz / channels; }
  double frequency_hz(int channel) const {
    return centre_hz + (channel - (channels - 1) / 2.0) * step_hz();
  }
  std::vector<double> frequencies_hz() const {
    std::vector<double> all(channels);
    for (int channel = 0; channel < channels; ++channel) all[channel] = frequency_hz(channel);
    return all;
  }
};

/// Σ flux · exp(+2πi (ul + vm + w(n − 1))) over the sky, on the worker threads.
/// The result is indexed [row × channels + channel].
std::vector<std::complex<double>> sum_sky(std::span<const SkyComponent> sky,
                                          std::span<const Uvw> uvw_m, const Band& band);

}  // namespace uvsplat
