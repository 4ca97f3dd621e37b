#include "engine/raster/sample_packing.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/core/phasor.hpp"

namespace uvsplat::raster {
namespace {

std::uint32_t quantise(float fraction, int bits) {
  const auto steps = static_cast<float>(1 << bits);
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround does not vectorise.
  return static_cast<int>(std::min(fraction * steps + 0.5F, steps - 1));
}

/// Runs are too short to vectorise, so their samples are gathered first and finished together.
template <bool with_records>
class Block {
 public:
  bool full() const { return size_ >= capacity - max_run_samples; }

  void gather(const PackingSource& source, const ChannelRun& run, PackingTarget& target) {
    const SampleChunk& chunk = source.samples[run.chunk];
    const auto channels = static_cast<std::uint32_t>(chunk.channels());
    const Uvw& baseline = chunk.uvw_m[run.first / channels];
    const double* scales = &source.inverse_wavelengths[run.chunk][run.first % channels];
    const RowPlacer placer(source.layout, baseline);
    const Placement bin{1.0 * run.x(), 1.0 * run.y(), 1.0 * run.slab()};
    const auto sign = static_cast<float>(placer.sign());
    const double turns_per_scale = -std::abs(baseline.w) * source.n_centre;
    std::size_t at = size_;
    for (std::uint32_t i = 0; i < run.count; ++i, ++at) {
      turns_[at] = turns_per_scale * scales[i];
      weight_[at] = static_cast<float>(chunk.weight[run.first + i] * source.weight_scale);
      real_[at] = chunk.value[run.first + i].real();
      imag_[at] = sign * chunk.value[run.first + i].imag();
      if constexpr (with_records) {
        const Placement place = placer(scales[i]);
        x_[at] = static_cast<float>(place.x - bin.x);
        y_[at] = static_cast<float>(place.y - bin.y);
        w_[at] = static_cast<float>(place.slab - bin.slab);
        target.addresses[at] = run.address;
      }
    }
    size_ = at;
  }

  void finish(int bin_pixels, PackingTarget& target) {
    constexpr int w_bits = glsl::half_w_bits;
    const float per_bin = 1.0F / static_cast<float>(bin_pixels);
    Record* __restrict records = target.records;
    Measured* __restrict measured = target.measured;
    const std::size_t size = std::exchange(size_, 0);
    for (std::size_t i = 0; i < size; ++i) {
      const Complex turn = phasor(turns_[i]);
      const float one_real = weight_[i] * turn.real();
      const float one_imag = weight_[i] * turn.imag();
      const float real = one_real * real_[i] - one_imag * imag_[i];
      const float imag = one_real * imag_[i] + one_imag * real_[i];
      measured[i] = {real, imag, one_real, one_imag};
      if constexpr (with_records) {
        const std::uint32_t w = quantise(w_[i], 2 * w_bits);
        records[i] = {quantise(x_[i] * per_bin, glsl::place_bits) << w_bits | w >> w_bits,
                      quantise(y_[i] * per_bin, glsl::place_bits) << w_bits | w % (1 << w_bits),
                      real, imag};
      }
    }
    target.measured += size;
    if constexpr (with_records) {
      target.records += size;
      target.addresses += size;
    }
  }

 private:
  static constexpr std::size_t capacity = 500;
  std::size_t size_ = 0;
  std::array<float, capacity> x_, y_, w_, weight_, real_, imag_;
  std::array<double, capacity> turns_;
};

/// Runs are scattered over the input, so each is fetched well before its turn. GCC drops a
/// call to this unless it is inlined, because it has no effects.
[[gnu::always_inline]] inline void prefetch(const SampleSet& samples, const ChannelRun& run) {
  const SampleChunk& chunk = samples[run.chunk];
  __builtin_prefetch(&chunk.value[run.first]);
  __builtin_prefetch(&chunk.value[run.first + run.count - 1]);
  __builtin_prefetch(&chunk.weight[run.first]);
  __builtin_prefetch(&chunk.uvw_m[run.first / static_cast<std::uint32_t>(chunk.channels())]);
}

template <bool with_records>
void pack(const PackingSource& source, std::span<const ChannelRun> runs, PackingTarget target) {
  Block<with_records> block;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    prefetch(source.samples, runs[std::min(i + 16, runs.size() - 1)]);
    block.gather(source, runs[i], target);
    if (block.full()) block.finish(source.layout.bin_pixels, target);
  }
  block.finish(source.layout.bin_pixels, target);
}

}  // namespace

void pack_samples(const PackingSource& source, std::span<const ChannelRun> runs,
                  PackingTarget target) {
  pack<true>(source, runs, target);
}

void pack_values(const PackingSource& source, std::span<const ChannelRun> runs, Measured* target) {
  pack<false>(source, runs, {.measured = target});
}

void unpack_prediction(const PackingSource& source, std::span<const ChannelRun> runs,
                       const Complex* values, ChunkValues& result) {
  for (const ChannelRun& run : runs) {
    const std::vector<double>& scales = source.inverse_wavelengths[run.chunk];
    const SampleChunk& chunk = source.samples[run.chunk];
    const double w_m = chunk.uvw_m[run.first / scales.size()].w;
    for (std::uint32_t i = run.first; i < run.first + run.count; ++i) {
      const double w = std::abs(w_m) * scales[i % scales.size()];
      const Complex turned = product(*values++, phasor(w * source.n_centre));
      if (chunk.weight[i] > 0) result[run.chunk][i] = w_m < 0 ? std::conj(turned) : turned;
    }
  }
}

void pack_taylor_weights(const SampleSet& samples, std::span<const ChannelRun> runs,
                         double reference_hz, float* target) {
  for (const ChannelRun& run : runs) {
    const std::vector<double>& hz = samples[run.chunk].frequency_hz;
    for (const double own_hz : std::span(hz).subspan(run.first % hz.size(), run.count))
      *target++ = taylor_weight(own_hz, reference_hz);
  }
}

std::vector<SelectStep> select_steps(const Values& values) {
  using enum Values::Source;
  if (const ValueArray* prediction = values.subtracted_from_data())
    return {{{.source = glsl::select_data, .subtracts = 1}, prediction}};
  std::vector<SelectStep> steps;
  for (const Values::Term& term : values.terms) {
    // An array is subtracted from zeros, which turns its sign.
    const bool subtracts = term.source == array;
    const int given = term.source == data ? glsl::select_data : glsl::select_ones;
    steps.push_back({{.source = subtracts ? glsl::select_zeros : given,
                      .subtracts = subtracts ? 1 : 0,
                      .factor = subtracts ? -term.sign : term.sign,
                      .power = term.power + values.power,
                      .adds = steps.empty() ? 0 : 1},
                     term.array.get(),
                     !values.is(data) && !values.is(ones)});
  }
  if (steps.empty()) steps.push_back({{.source = glsl::select_zeros}});
  return steps;
}

}  // namespace uvsplat::raster
