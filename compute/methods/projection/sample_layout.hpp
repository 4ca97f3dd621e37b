#pragma once

#include <cstdint>
#include <vector>

#include "compute/methods/projection/projection_plan.hpp"
#include "engine/ops/gridder.hpp"
#include "engine/sky/beam_patterns.hpp"
#include "shaders/projection/projection.h"

namespace uvsplat::projection {

/// The order of the samples within a tile.
enum class SampleOrder { observed, by_bin, by_baseline };

/// How a gridder wants its samples dealt out.
struct Dealing {
  int tile_cells = 0;  ///< A power of two, up to 1,024.
  SampleOrder order = SampleOrder::by_bin;
  double max_taps = 0;  ///< In a batch.
};

/// Where a kernel lies. To a shader it is a uvec4.
struct Place {
  /// In fixed point: the kernel's first cell in its tile, and how far the sample lies past the
  /// least place that has this first cell.
  std::uint32_t v;
  std::uint32_t u;
  float plane;    ///< In its set. The sign is that of w − centre_w, even on a zero.
  float in_slab;  ///< From 0 to 1 across its slab of w-stacking.
};

inline int cell_of(std::uint32_t word) {
  return static_cast<int>(word >> glsl::cell_fraction_bits);
}

/// Which sample a place belongs to.
struct Origin {
  std::uint32_t chunk;
  std::uint32_t index;
  Complex turn;  ///< The part of the w-term that is the same all over the image.
  bool conjugated;
};

/// Samples of one set, tile and slab of w-stacking, few enough for floats to sum.
struct Batch {
  int set = 0;
  int slab = 0;
  int tile_u = 0;  ///< The tile's first cell.
  int tile_v = 0;
  std::size_t first = 0;
  int count = 0;
  CellBox cells;  ///< All that its kernels cover.
};

/// The kept samples by slab of w-stacking, then by set and then by tile, and the sets that they
/// need.
struct SampleLayout {
  SampleLayout(const ProjectionPlan& plan, const SampleSet& samples, const BeamPatterns* beams,
               const Dealing& dealing, const RunContext& context);

  std::vector<KernelSet> sets;  ///< By pattern.
  std::vector<Batch> batches;
  BulkVector<Place> places;
  BulkVector<Origin> origins;
};

}  // namespace uvsplat::projection
