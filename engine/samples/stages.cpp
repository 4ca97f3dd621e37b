#include "engine/samples/stages.hpp"

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/core/rounding.hpp"

namespace uvsplat {
namespace {

void rephase(const Rephasing& rephasing, SampleChunk& chunk) {
  const std::vector<double> scales = chunk.inverse_wavelengths();
  std::size_t index = 0;
  for (Uvw& baseline : chunk.uvw_m) {
    const double path = rephasing.path_m(baseline);
    baseline = rephasing.turned(baseline);
    for (const double scale : scales) {
      const std::complex<double> value =
          product(chunk.exact_value(index), phasor<double>(-path * scale));
      chunk.value[index] = Complex(value);
      if (!chunk.remainder.empty()) chunk.remainder[index] = rounding_remainder(value);
      ++index;
    }
  }
}

}  // namespace

ChunkStage rephasing_stage(const Rephasing& rephasing) {
  return [rephasing](std::span<SampleChunk> chunks, SampleCounts& /*counts*/) {
    parallel_for(chunks.size(), [&](std::size_t i) { rephase(rephasing, chunks[i]); });
  };
}

}  // namespace uvsplat
