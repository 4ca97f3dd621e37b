#include <algorithm>

#include "compute/correlate/fx_engine.hpp"
#include "compute/correlate/product_kernels.hpp"
#include "compute/fftw_plan.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

using cpu::tile_rows;

/// Each channel's products are the upper triangle of a matrix of inputs, as in a matrix product:
/// terms are packed into panels, and each tile is summed in registers.
class CpuEngine final : public FxEngine {
 public:
  explicit CpuEngine(const FxShape& shape)
      : shape_(shape),
        panels_((shape.inputs() + lanes_ - 1) / lanes_),
        fft_(shape.fft_length()),
        tiles_(shape.channels() * tile_start(panels_, 0), 0.0) {
    if (shape.fft_length() > 1)
      spectra_.resize(shape.block_samples() / shape.fft_length() * shape.band_channels);
  }

  void add(const VoltageBlock& block) override {
    if (!spectra_.empty()) {
      const std::size_t signals = static_cast<std::size_t>(shape_.bands) * shape_.inputs();
      parallel_blocks(signals, 1 + 16384 / shape_.signal_samples(),
                      [&](std::size_t first, std::size_t end) { channelise(block, first, end); });
    }
    const Complex* spectra = spectra_.empty() ? block.samples.data() : spectra_.data();
    // With few channels, threads share each one's panels.
    const int parts = std::clamp(2 * thread_count() / shape_.channels(), 1, panels_);
    parallel_for(static_cast<std::size_t>(shape_.channels()) * parts, [&](std::size_t task) {
      multiply(spectra, static_cast<int>(task / parts), static_cast<int>(task % parts), parts);
    });
  }

  void take(std::span<std::complex<double>> sums) override {
    parallel_for(shape_.antennas,
                 [&](std::size_t first) { copy_out(static_cast<int>(first), sums); });
    parallel_fill<double>(tiles_, 0);
  }

 private:
  /// Where a row's sums with a panel's inputs lie, in a channel.
  std::size_t tile_start(std::size_t panel, std::size_t row) const {
    return (panel * (panel + 1) / 2 * lanes_ + row) * 2 * lanes_;
  }

  /// Makes [(channel × inputs + input) × spectra + spectrum], a cache line of spectra at a time.
  void channelise(const VoltageBlock& block, std::size_t first_signal, std::size_t end_signal) {
    constexpr int batch = 8;
    const int length = shape_.fft_length();
    const int pitch = (length + 7) / 8 * 8 + 8;
    BulkVector<Complex> samples(length);
    BulkVector<Complex> bins(static_cast<std::size_t>(batch) * pitch);
    const std::size_t inputs = shape_.inputs();
    for (std::size_t signal = first_signal; signal < end_signal; ++signal) {
      const std::size_t input = signal % inputs;
      const std::size_t first_channel = signal / inputs * shape_.band_channels;
      for (int first = 0; first < shape_.spectra; first += batch) {
        const int count = std::min(batch, shape_.spectra - first);
        for (int i = 0; i < count; ++i) {
          std::copy_n(&block.samples[(signal * shape_.spectra + first + i) * length], length,
                      samples.data());
          fft_(samples.data(), &bins[i * pitch]);
        }
        int bin = shape_.first_bin();
        for (int fine = 0; fine < shape_.band_channels; ++fine) {
          const Complex factor = block.factors[input * shape_.band_channels + fine];
          Complex* to =
              &spectra_[((first_channel + fine) * inputs + input) * shape_.spectra + first];
          for (int i = 0; i < count; ++i) to[i] = product(bins[i * pitch + bin], factor);
          if (++bin == length) bin = 0;
        }
      }
    }
  }

  void pack(const Complex* spectra, int channel, int first_term, int terms, float* panels) const {
    const std::size_t inputs = shape_.inputs();
    const int lanes = lanes_;
    for (int done = 0; done < terms;) {
      const std::size_t fine = channel * shape_.averaged + (first_term + done) / shape_.spectra;
      const int first = (first_term + done) % shape_.spectra;
      const int count = std::min(terms - done, shape_.spectra - first);
      for (std::size_t input = 0; input < inputs; ++input) {
        const Complex* from = &spectra[(fine * inputs + input) * shape_.spectra + first];
        float* to = &panels[(input / lanes * exact_terms + done) * 2 * lanes + input % lanes];
        for (int i = 0; i < count; ++i, to += 2 * lanes) {
          to[0] = from[i].real();
          to[lanes] = from[i].imag();
        }
      }
      done += count;
    }
  }

  void multiply(const Complex* spectra, int channel, int part, int parts) {
    const std::size_t panel_floats = std::size_t{2} * exact_terms * lanes_;
    BulkVector<float> panels(panels_ * panel_floats);
    std::fill_n(panels.end() - panel_floats, panel_floats, 0);
    double* tiles = &tiles_[channel * tile_start(panels_, 0)];
    for (int first = 0; first < shape_.terms(); first += exact_terms) {
      const int terms = std::min(exact_terms, shape_.terms() - first);
      pack(spectra, channel, first, terms, panels.data());
      for (int panel = part; panel < panels_; panel += parts) {
        for (int row = 0; row < std::min((panel + 1) * lanes_, shape_.inputs()); row += tile_rows) {
          kernels_.add_tile(&panels[row / lanes_ * panel_floats + row % lanes_],
                            &panels[panel * panel_floats], terms, tiles + tile_start(panel, row));
        }
      }
    }
  }

  /// The baselines from one antenna to itself and to the later ones.
  void copy_out(int first, std::span<std::complex<double>> sums) const {
    const int pols = shape_.pols;
    const std::size_t later = shape_.antennas - first;
    const std::size_t first_baseline = shape_.baselines() - later * (later + 1) / 2;
    const std::size_t channel_pitch = tile_start(panels_, 0);
    std::complex<double>* to = &sums[first_baseline * shape_.channels() * shape_.products()];
    for (int column = first * pols; column < shape_.inputs(); column += pols) {
      const double* from = &tiles_[tile_start(column / lanes_, first * pols) + column % lanes_];
      for (int channel = 0; channel < shape_.channels(); ++channel, from += channel_pitch) {
        for (int a = 0; a < pols; ++a) {
          for (int b = 0; b < pols; ++b)
            *to++ = {from[2 * a * lanes_ + b], from[(2 * a + 1) * lanes_ + b]};
        }
      }
    }
  }

  const cpu::ProductKernels& kernels_ = cpu::product_kernels();
  int lanes_ = kernels_.lanes;
  FxShape shape_;
  int panels_;
  cpu::FftwPlan<float> fft_;
  BulkVector<double> tiles_;
  BulkVector<Complex> spectra_;  ///< Empty if the samples are channels already.
};

}  // namespace

std::unique_ptr<FxEngine> make_cpu_fx_engine(const FxShape& shape) {
  return std::make_unique<CpuEngine>(shape);
}

}  // namespace uvsplat
