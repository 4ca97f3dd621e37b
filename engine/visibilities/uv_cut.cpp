#include "engine/visibilities/uv_cut.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

template <class Predicate>
void drop_if(SampleSet& samples, SampleCounts& counts, DropReason reason, Predicate&& unwanted) {
  std::atomic<std::uint64_t> total = 0;
  parallel_for(samples.size(), [&](std::size_t i) {
    SampleChunk& chunk = samples[i];
    std::uint64_t dropped = 0;
    for_each_sample(chunk, [&](std::size_t index, const Uvw& uvw) {
      if (!unwanted(uvw)) return;
      chunk.weight[index] = 0;
      chunk.value[index] = 0;
      ++dropped;
    });
    total += dropped;
  });
  counts.kept -= total;
  counts[reason] += total;
}

}  // namespace

void drop_outside(const UvRange& range, SampleSet& samples, SampleCounts& counts) {
  if (range.min == 0 && std::isinf(range.max)) return;
  drop_if(samples, counts, DropReason::outside_uv_range, [&](const Uvw& uvw) {
    const double squared = uvw.u * uvw.u + uvw.v * uvw.v;
    return squared < range.min * range.min || squared > range.max * range.max;
  });
}

void drop_beyond_grid(const ImageGeometry& geometry, SampleSet& samples, SampleCounts& counts) {
  const double limit = geometry.uv_limit();
  drop_if(samples, counts, DropReason::beyond_grid,
          [&](const Uvw& uvw) { return std::max(std::abs(uvw.u), std::abs(uvw.v)) >= limit; });
}

}  // namespace uvsplat
