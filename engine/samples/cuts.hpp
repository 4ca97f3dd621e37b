#pragma once

#include <limits>
#include <span>
#include <vector>

#include "engine/samples/exclusions.hpp"
#include "engine/samples/stages.hpp"
#include "engine/samples/tangent_offset.hpp"

namespace uvsplat {

/// Distances from the uv plane's origin, in wavelengths. Both ends are inside.
struct UvRange {
  double min = 0;
  double max = std::numeric_limits<double>::infinity();

  bool operator==(const UvRange&) const = default;
};

// Each drops samples from every product.

ChunkStage uv_range_stage(const UvRange& range);
/// This range is in metres, and of the whole baseline with its w.
ChunkStage baseline_length_stage(const UvRange& range_m);
ChunkStage antenna_stage(const std::vector<int>& excluded);
/// The first product's amplitudes decide for all.
ChunkStage exclusion_stage(const Exclusions& exclusions);
/// Keeps what fits the image's grid.
ChunkStage grid_stage(const ImageGeometry& geometry, const TangentOffset& offset = {});

/// The antennas of all rows, ascending.
std::vector<int> antennas_in(std::span<const SampleChunk> samples);

}  // namespace uvsplat
