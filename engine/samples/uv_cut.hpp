#pragma once

#include <limits>

#include "engine/core/geometry.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

/// Distances from the uv plane's origin, in wavelengths. Both ends are inside.
struct UvRange {
  double min = 0;
  double max = std::numeric_limits<double>::infinity();

  bool operator==(const UvRange&) const = default;
};

// Each drops samples, and moves them from counts.kept to their reason.

void drop_outside(const UvRange& range, SampleSet& samples, SampleCounts& counts);
void drop_beyond_grid(const ImageGeometry& geometry, SampleSet& samples, SampleCounts& counts);

}  // namespace uvsplat
