#include "jobs/correlate/sky_voltages.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/core/dispersion.hpp"
#include "engine/core/geometry.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/sky/simulator/noise.hpp"

namespace uvsplat {
namespace {

/// A band is made in stretches with spectra of so many bins.
constexpr int bins = 1024;
constexpr double half_root = std::numbers::sqrt2 / 2;

std::array<double, 3> offset_of(double l, double m) {
  return {l, m, n_minus_1(std::min(l * l + m * m, 1.0))};
}

/// As a fraction of the flux. The second feed lacks as much.
double first_feed_excess(const SkyComponent& source, bool circular) {
  return (circular ? source.v_jy : source.q_jy) / source.flux_jy;
}

/// Fine enough in time for the pulse's width, and otherwise as fine in frequency as can be.
int choose_pulse_bins(const Pulse& pulse, double band_hz) {
  const double most = std::clamp<double>(pulse.width_s * band_hz / 8, 1, bins);
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(most)));
}

/// Σ value · exp(+2πi jk/N) / √N, which spoils the values.
void invert(const cpu::FftwPlan<float>& fft, BulkVector<Complex>& values,
            BulkVector<Complex>& result) {
  for (Complex& value : values) value = std::conj(value);
  fft(values.data(), result.data());
  const float scale = 1 / std::sqrt(static_cast<float>(values.size()));
  for (Complex& value : result) value = std::conj(value) * scale;
}

}  // namespace

SkyVoltages::SkyVoltages(const Simulation& simulation, const RecordingHeader& header,
                         double sefd_jy, const Pulse& pulse)
    : simulation_(simulation),
      header_(header),
      sefd_jy_(sefd_jy),
      pulse_(pulse),
      tracking_(simulation.array.antennas, simulation.centre, header.start),
      quantiser_(header.coding),
      length_(header.coding.complex ? bins : 2 * bins),
      pulse_bins_(choose_pulse_bins(pulse, header.band_hz())),
      fft_(length_),
      bins_fft_(bins),
      pulse_fft_(pulse_bins_) {
  for (int pol = 0; pol < 2; ++pol) {
    double power_jy = sefd_jy;
    for (const SkyComponent& source : simulation.sky.components) {
      power_jy += source.flux_at(header.frequency_hz, header.frequency_hz) *
                  (1 + (1 - 2 * pol) * first_feed_excess(source, simulation.circular_feeds));
    }
    deviation_[pol] = std::sqrt(power_jy / header.coding.parts());
  }
  for (const Uvw& place : tracking_.positions_m(0))
    leads_.push_back(std::llround(place.w / light_speed_m_s * header.sample_rate_hz()));
  first_sample_ = std::ranges::min(leads_);
}

double SkyVoltages::bin_hz(int band, double bin) const {
  return header_.frequency_hz + (band - header_.shape.bands / 2.0 + bin / bins) * header_.band_hz();
}

/// Of unit power. Streams are the antennas, then the pulse, then the sources.
std::complex<double> SkyVoltages::draw(std::uint64_t stream, int band, std::uint64_t index) const {
  constexpr std::uint64_t draws = 4 * bins;
  return half_root * normal_pair(simulation_.seed + (stream << 32),
                                 (stretch_ * header_.shape.bands + band) * draws + index);
}

SkyVoltages::Spectrum SkyVoltages::steady_spectrum(std::size_t source, int band) const {
  const SkyComponent& one = simulation_.sky.components[source];
  const std::uint64_t stream = leads_.size() + 1 + source;
  // The Cholesky factor of the feeds' coherency.
  const bool circular = simulation_.circular_feeds;
  const double difference = first_feed_excess(one, circular);
  const std::complex<double> cross =
      (circular ? std::complex(one.q_jy, -one.u_jy) : std::complex(one.u_jy, -one.v_jy)) /
      one.flux_jy;
  const double first = std::sqrt(std::max(1 + difference, 1e-30));
  const double second = std::sqrt(std::max(1 - difference - std::norm(cross / first), 0.0));
  const double deviation_per_width = 1 / std::sqrt(4 * std::numbers::ln2);

  Spectrum spectrum(bins);
  for (int bin = 0; bin < bins; ++bin) {
    const double amplitude = std::sqrt(one.flux_at(bin_hz(band, bin), header_.frequency_hz));
    const auto x = amplitude * draw(stream, band, bin);
    const auto y = amplitude * draw(stream, band, bins + bin);
    // Each wave of a Gaussian comes from its own place within it.
    const auto spread = deviation_per_width * draw(stream, band, 2 * bins + bin);
    const auto place =
        std::complex(spread.real() * one.shape.major_rad, spread.imag() * one.shape.minor_rad) *
        std::polar(1.0, one.shape.position_angle_rad);
    spectrum[bin] = {{Complex(first * x), Complex(cross / first * x + second * y)},
                     offset_of(one.l + place.imag(), one.m + place.real())};
  }
  return spectrum;
}

/// Short spectra, each with the power of its time and frequencies, are joined into one long one.
SkyVoltages::Spectrum SkyVoltages::pulse_spectrum(int band) const {
  const double step_s = pulse_bins_ / header_.band_hz();
  const double top_hz = header_.frequency_hz + header_.bandwidth_hz / 2;
  Spectrum spectrum(bins, {.offset = offset_of(pulse_.l, pulse_.m)});
  BulkVector<Complex> brief(pulse_bins_);
  BulkVector<Complex> brief_samples(pulse_bins_);
  BulkVector<Complex> samples(bins);
  BulkVector<Complex> joined(bins);
  for (int pol = 0; pol < 2; ++pol) {
    for (int first = 0; first < bins; first += pulse_bins_) {
      const double from_s =
          static_cast<double>(first_sample_) / header_.sample_rate_hz() + first / header_.band_hz();
      for (int bin = 0; bin < pulse_bins_; ++bin) {
        const double hz = bin_hz(band, (bin + 0.5) * bins / pulse_bins_);
        const double rise_s = *pulse_.time_s - pulse_.width_s / 2 +
                              dispersion_delay_s(pulse_.dm, hz) -
                              dispersion_delay_s(pulse_.dm, top_hz);
        const double lit_s =
            std::min(from_s + step_s, rise_s + pulse_.width_s) - std::max(from_s, rise_s);
        brief[bin] = lit_s <= 0 ? 0
                                : Complex(std::sqrt(pulse_.flux_jy * lit_s / step_s / bins) *
                                          draw(leads_.size(), band, pol * bins + first + bin));
      }
      invert(pulse_fft_, brief, brief_samples);
      rotate_fringe(brief_samples, 1, 0, 0.5 / pulse_bins_);
      std::ranges::copy(brief_samples, &samples[first]);
    }
    bins_fft_(samples.data(), joined.data());
    for (int bin = 0; bin < bins; ++bin) spectrum[bin].pols[pol] = joined[bin];
  }
  return spectrum;
}

void SkyVoltages::record(int antenna, int band, std::span<const Spectrum> sky,
                         std::span<const Uvw> places, std::span<const Uvw> later_places,
                         SignalCodes& codes) const {
  const bool complex = header_.coding.complex;
  const double rate_hz = header_.sample_rate_hz();
  const Uvw& place = places[antenna];
  const double drift_s = (later_places[antenna].w - place.w) / light_speed_m_s / length_;
  const double delay_s = place.w / light_speed_m_s - drift_s * static_cast<double>(leads_[antenna]);
  const double fraction = delay_s * rate_hz - static_cast<double>(leads_[antenna]);
  const int zero_bin = complex ? bins / 2 : 0;

  std::array spectra{BulkVector<Complex>(length_, 0), BulkVector<Complex>(length_, 0)};
  for (const Spectrum& source : sky) {
    for (int bin = 0; bin < bins; ++bin) {
      const Wave& wave = source[bin];
      const double path_m = dot(wave.offset, {place.u, place.v, place.w});
      const Complex turn = phasor(path_m * bin_hz(band, bin) / light_speed_m_s +
                                  fraction * (bin - zero_bin) / length_);
      for (int pol = 0; pol < 2; ++pol)
        spectra[pol][(bin - zero_bin + length_) % length_] += product(wave.pols[pol], turn);
    }
  }
  const double zero_hz = bin_hz(band, zero_bin);

  const std::int64_t skipped =
      std::clamp<std::int64_t>(leads_[antenna] - first_sample_, 0, length_);
  BulkVector<Complex> samples(length_);
  for (int pol = 0; pol < 2; ++pol) {
    const double noise = std::sqrt(2 * sefd_jy_ / header_.coding.parts()) / deviation_[pol];
    invert(fft_, spectra[pol], samples);
    // A real voltage is its positive frequencies and their mirror image.
    rotate_fringe(samples, static_cast<float>((complex ? 1 : 2) / deviation_[pol]),
                  zero_hz * delay_s, zero_hz * drift_s);
    std::vector<std::uint8_t>& signal = codes[(antenna * 2 + pol) * header_.shape.bands + band];
    for (std::int64_t i = skipped; i < length_; ++i) {
      const Complex voltage = samples[i] + Complex(noise * draw(antenna, band, pol * length_ + i));
      signal.push_back(quantiser_(voltage.real()));
      if (complex) signal.push_back(quantiser_(voltage.imag()));
    }
  }
}

void SkyVoltages::extend(SignalCodes& codes) {
  const auto places_at = [&](std::int64_t sample) {
    return tracking_.positions_m(static_cast<double>(sample) / header_.sample_rate_hz());
  };
  const std::vector<Uvw> places = places_at(first_sample_);
  const std::vector<Uvw> later_places = places_at(first_sample_ + length_);
  const std::size_t steady = simulation_.sky.components.size();
  parallel_for(header_.shape.bands, [&](std::size_t index) {
    const auto band = static_cast<int>(index);
    std::vector<Spectrum> sky(steady + (pulse_.flux_jy > 0 ? 1 : 0));
    parallel_for(sky.size(), [&](std::size_t source) {
      sky[source] = source < steady ? steady_spectrum(source, band) : pulse_spectrum(band);
    });
    parallel_for(leads_.size(), [&](std::size_t antenna) {
      record(static_cast<int>(antenna), band, sky, places, later_places, codes);
    });
  });
  first_sample_ += length_;
  ++stretch_;
}

}  // namespace uvsplat
