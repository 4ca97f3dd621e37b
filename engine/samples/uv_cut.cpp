#include "engine/samples/uv_cut.hpp"

#include <algorithm>
#include <cmath>

#include "engine/samples/drop_if.hpp"

namespace uvsplat {

void drop_outside(const UvRange& range, SampleSet& samples, SampleCounts& counts) {
  if (range.min == 0 && std::isinf(range.max)) return;
  drop_if(samples, counts, DropReason::outside_uv_range, [&](const SampleAt& sample) {
    const Uvw& uvw = sample.uvw;
    const double squared = uvw.u * uvw.u + uvw.v * uvw.v;
    return squared < range.min * range.min || squared > range.max * range.max;
  });
}

void drop_beyond_grid(const ImageGeometry& geometry, SampleSet& samples, SampleCounts& counts) {
  const double limit = geometry.uv_limit();
  drop_if(samples, counts, DropReason::beyond_grid, [&](const SampleAt& sample) {
    return std::max(std::abs(sample.uvw.u), std::abs(sample.uvw.v)) >= limit;
  });
}

}  // namespace uvsplat
