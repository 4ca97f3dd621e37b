#pragma once

#include <cstdint>

#include "engine/samples/samples.hpp"

namespace uvsplat {

/// A made-up observation, on which gridders are timed and checked. Its baselines have a dense core,
/// and the longest come near the grid's edge.
struct TestField {
  int width = 0;
  int height = 0;
  std::size_t samples = 0;  ///< A multiple of 512.
  double w_turns = 0;       ///< The most that the w-term turns a phase, in the image's corner.

  ImageGeometry geometry() const;
  /// The values are noise, and they alone depend on the seed.
  SampleSet observe(std::uint32_t seed = 0) const;
};

}  // namespace uvsplat
