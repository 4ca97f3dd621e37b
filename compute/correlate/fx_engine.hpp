#pragma once

#include <memory>
#include <span>
#include <string>

#include "engine/gpu/device.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

/// So many products of 8-bit voltages add up in a float without rounding.
inline constexpr int exact_terms = 128;

/// The dimensions of an FX correlator. An input is one polarisation of one antenna, and baselines
/// run (0, 0), (0, 1), … (1, 1), (1, 2), …
struct FxShape {
  int antennas = 1;
  int pols = 2;
  int bands = 1;
  int band_channels = 1;  ///< That each band is split into.
  bool complex = true;    ///< Otherwise half of each spectrum repeats the other, and is dropped.
  int averaged = 1;       ///< Channels in each output channel; those left over are dropped.
  int spectra = 1;        ///< In a block.
  /// Whether the samples are 8-bit voltages as they were recorded, whose sums are to be exact.
  bool whole_bytes = false;

  int inputs() const { return antennas * pols; }
  int products() const { return pols * pols; }
  std::size_t baselines() const { return static_cast<std::size_t>(antennas) * (antennas + 1) / 2; }
  int fft_length() const { return complex ? band_channels : 2 * band_channels; }
  /// The lowest channel of a band, counted from zero frequency.
  int lowest_bin() const { return complex ? -(band_channels / 2) : 0; }
  int first_bin() const { return (lowest_bin() + fft_length()) % fft_length(); }
  int channels() const { return bands * band_channels / averaged; }
  int terms() const { return averaged * spectra; }
  std::size_t signal_samples() const { return static_cast<std::size_t>(spectra) * fft_length(); }
  std::size_t block_samples() const { return signal_samples() * bands * inputs(); }
  std::size_t sums() const { return baselines() * channels() * products(); }
};

/// A stretch of every signal. Where a spectrum is not to count, its samples are zero.
struct VoltageBlock {
  BulkVector<Complex> samples;  ///< [(band × inputs + input) × signal_samples + time]
  /// Multiplies each spectrum, and is 1 at zero frequency: [input × band_channels + channel].
  std::vector<Complex> factors;
};

/// Channelises blocks, and sums the products of each pair of inputs.
class FxEngine {
 public:
  virtual ~FxEngine() = default;
  virtual void add(const VoltageBlock& block) = 0;
  /// Gives Σ a · conj(b) since the last call, indexed
  /// [(baseline × channels + channel) × products + pol of a × pols + pol of b].
  virtual void take(std::span<std::complex<double>> sums) = 0;
};

std::unique_ptr<FxEngine> make_cpu_fx_engine(const FxShape& shape);

/// Why the device cannot take this shape, and the cure; empty if it can.
std::string vulkan_fx_obstacle(const gpu::Device& device, const FxShape& shape);
/// The device must outlive it.
std::unique_ptr<FxEngine> make_vulkan_fx_engine(gpu::Device& device, const FxShape& shape);

}  // namespace uvsplat
