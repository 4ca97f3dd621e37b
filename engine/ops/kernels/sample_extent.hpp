#pragma once

#include <cstdint>

#include "engine/samples/samples.hpp"

namespace uvsplat {

/// How far the kept samples reach, in wavelengths.
struct SampleExtent {
  std::uint64_t count = 0;
  double max_u = 0;  ///< All four are of absolute values.
  double max_v = 0;
  double min_w = 0;
  double max_w = 0;
  double min_uv = 0;  ///< Of the distance from the origin.
  double max_uv = 0;

  SampleExtent& operator+=(const SampleExtent& other);
};

SampleExtent measure_extent(const SampleChunk& chunk);
SampleExtent measure_extent(const SampleSet& samples);

}  // namespace uvsplat
