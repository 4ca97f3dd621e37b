#include "engine/sky/simulator/direct_sum.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/sky/component_model.hpp"

namespace uvsplat {
namespace {

constexpr int tile_rows = 32;
constexpr int tile_channels = 64;
using Lanes = std::array<double, tile_rows>;

/// Some rows and channels whose sums stay in the cache while the whole sky passes by. Channels are
/// evenly spaced, so each phasor is the last one times a constant; tiles are too short for the
/// rounding of that to matter.
class Tile {
 public:
  Tile(std::span<const Uvw> uvw_m, const Band& band, int first_channel)
      : band_(band),
        first_channel_(first_channel),
        rows_(uvw_m.size()),
        channels_(std::min(tile_channels, band.channels - first_channel)) {
    for (std::size_t row = 0; row < rows_; ++row) {
      u_s_[row] = uvw_m[row].u / light_speed_m_s;
      v_s_[row] = uvw_m[row].v / light_speed_m_s;
      w_s_[row] = uvw_m[row].w / light_speed_m_s;
    }
  }

  void add(const SkyComponent& source) {
    const double n_less_1 = n_minus_1(source.l * source.l + source.m * source.m);
    const double first_hz = band_.frequency_hz(first_channel_);
    const double step_hz = band_.step_hz();
    Lanes real, imag, step_real, step_imag;
    for (int row = 0; row < tile_rows; ++row) {
      const double delay_s = u_s_[row] * source.l + v_s_[row] * source.m + w_s_[row] * n_less_1;
      const auto start = phasor<double>(delay_s * first_hz);
      const auto step = phasor<double>(delay_s * step_hz);
      real[row] = start.real();
      imag[row] = start.imag();
      step_real[row] = step.real();
      step_imag[row] = step.imag();
    }
    const bool extended = source.shape.major_rad > 0;
    const Lanes decay = extended ? decay_per_hz_squared(source) : Lanes{};
    Lanes envelope;
    envelope.fill(1);
    for (int channel = 0; channel < channels_; ++channel) {
      const double hz = first_hz + channel * step_hz;
      const double flux = source.flux_at(hz, band_.centre_hz);
      for (int row = 0; extended && row < tile_rows; ++row) {
        // The floor keeps clear of underflow, which is slow.
        envelope[row] = std::exp(std::max(-decay[row] * hz * hz, -200.0));
      }
      for (int row = 0; row < tile_rows; ++row) {
        sum_real_[channel][row] += flux * envelope[row] * real[row];
        sum_imag_[channel][row] += flux * envelope[row] * imag[row];
        const auto next = product<double>({real[row], imag[row]}, {step_real[row], step_imag[row]});
        real[row] = next.real();
        imag[row] = next.imag();
      }
    }
  }

  /// `values` starts at channel 0 of the tile's first row.
  void store(std::complex<double>* values) const {
    for (std::size_t row = 0; row < rows_; ++row) {
      for (int channel = 0; channel < channels_; ++channel) {
        values[row * band_.channels + first_channel_ + channel] = {sum_real_[channel][row],
                                                                   sum_imag_[channel][row]};
      }
    }
  }

 private:
  Lanes decay_per_hz_squared(const SkyComponent& source) const {
    const GaussianDecay decay_at(source);
    Lanes decay;
    for (int row = 0; row < tile_rows; ++row)
      decay[row] = decay_at({u_s_[row], v_s_[row], w_s_[row]});
    return decay;
  }

  Band band_;
  int first_channel_;
  std::size_t rows_;
  int channels_;
  Lanes u_s_{};
  Lanes v_s_{};
  Lanes w_s_{};
  std::array<Lanes, tile_channels> sum_real_{};
  std::array<Lanes, tile_channels> sum_imag_{};
};

}  // namespace

std::vector<std::complex<double>> sum_sky(std::span<const SkyComponent> sky,
                                          std::span<const Uvw> uvw_m, const Band& band) {
  std::vector<std::complex<double>> values(uvw_m.size() * band.channels);
  parallel_blocks(uvw_m.size(), tile_rows, [&](std::size_t begin, std::size_t end) {
    for (int channel = 0; channel < band.channels; channel += tile_channels) {
      Tile tile(uvw_m.subspan(begin, end - begin), band, channel);
      for (const SkyComponent& source : sky) tile.add(source);
      tile.store(&values[begin * band.channels]);
    }
  });
  return values;
}

}  // namespace uvsplat
