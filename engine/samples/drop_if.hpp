#pragma once

#include <atomic>

#include "engine/core/parallel.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

struct SampleAt {
  const SampleChunk& chunk;
  std::size_t index;
  Uvw uvw;  ///< In wavelengths.

  std::size_t row() const { return index / chunk.channels(); }
};

/// Drops each kept sample for which unwanted(SampleAt) holds, and counts it under `reason`.
template <class Predicate>
void drop_if(SampleSet& samples, SampleCounts& counts, DropReason reason, Predicate&& unwanted) {
  std::atomic<std::uint64_t> total = 0;
  parallel_for(samples.size(), [&](std::size_t i) {
    SampleChunk& chunk = samples[i];
    std::uint64_t dropped = 0;
    for_each_sample(chunk, [&](std::size_t index, const Uvw& uvw) {
      if (!unwanted(SampleAt{chunk, index, uvw})) return;
      chunk.weight[index] = 0;
      chunk.value[index] = 0;
      ++dropped;
    });
    total += dropped;
  });
  counts.kept -= total;
  counts[reason] += total;
}

}  // namespace uvsplat
