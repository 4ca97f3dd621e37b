#pragma once

#include "compute/fftw_plan.hpp"
#include "engine/formats/voltages/voltage_writer.hpp"
#include "engine/sky/simulator/simulation.hpp"
#include "jobs/correlate/tracking.hpp"

namespace uvsplat {

/// An unpolarised burst, flat in time and in frequency.
struct Pulse {
  double flux_jy = 0;            ///< While it lasts; zero for no pulse.
  double dm = 0;                 ///< In pc/cm³.
  std::optional<double> time_s;  ///< When its middle reaches the top of the band, from the start.
  double width_s = 1e-3;
  double l = 0;
  double m = 0;

  bool operator==(const Pulse&) const = default;
};

/// Makes what each antenna records. Every source is Gaussian noise, which reaches each antenna with
/// its own delay, and each receiver adds noise of its own.
class SkyVoltages {
 public:
  /// The pulse's time is set. The simulation and the header must outlive it.
  SkyVoltages(const Simulation& simulation, const RecordingHeader& header, double sefd_jy,
              const Pulse& pulse);

  /// Recorded levels for each √Jy.
  double gain(int pol) const { return quantiser_.gain() / deviation_[pol]; }
  /// Appends the next stretch of each signal.
  void extend(SignalCodes& codes);

 private:
  /// One source in one frequency bin.
  struct Wave {
    std::array<Complex, 2> pols;
    std::array<double, 3> offset;  ///< l, m and n − 1.
  };
  using Spectrum = std::vector<Wave>;

  double bin_hz(int band, double bin) const;
  std::complex<double> draw(std::uint64_t stream, int band, std::uint64_t index) const;
  Spectrum steady_spectrum(std::size_t source, int band) const;
  Spectrum pulse_spectrum(int band) const;
  void record(int antenna, int band, std::span<const Spectrum> sky, std::span<const Uvw> places,
              std::span<const Uvw> later_places, SignalCodes& codes) const;

  const Simulation& simulation_;
  const RecordingHeader& header_;
  double sefd_jy_;
  Pulse pulse_;
  Tracking tracking_;
  Quantiser quantiser_;
  int length_;      ///< Samples in a stretch.
  int pulse_bins_;  ///< In each of the short spectra that shape the pulse.
  cpu::FftwPlan<float> fft_;
  cpu::FftwPlan<float> bins_fft_;
  cpu::FftwPlan<float> pulse_fft_;
  std::array<double, 2> deviation_{};  ///< Of each part of a sample, for each polarisation.
  std::vector<std::int64_t> leads_;  ///< Whole samples by which each antenna is ahead of the first.
  std::int64_t first_sample_;        ///< Of the next stretch, at the first antenna.
  std::uint64_t stretch_ = 0;
};

}  // namespace uvsplat
