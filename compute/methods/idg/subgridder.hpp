#pragma once

#include <span>
#include <vector>

#include "engine/ops/gridder.hpp"
#include "engine/sky/mueller.hpp"
#include "shaders/idg/idg.h"

namespace uvsplat::idg {

/// Subgrids of one layer, in the order of their places, and their samples.
struct Batch {
  std::span<const glsl::IdgSubgrid> subgrids;
  std::span<const glsl::IdgGroup> groups;
  BulkVector<glsl::IdgRun> runs;
  BulkVector<Complex> values;

  IndexRange rows(int side) const {
    return {subgrids.front().first_u, subgrids.back().first_u + side};
  }
};

/// The most that a batch may hold.
struct BatchLimits {
  std::size_t groups = 0;
  std::size_t runs = 0;
  std::size_t values = 0;
  int groups_per_subgrid = 0;
  /// Whether several subgrids may lie in one place.
  bool repeats = false;
  /// Of the grid: the rows that a batch touches, times the widest that they can be.
  double cells = 0;
};

/// Moves batches of samples to and from a layer, by way of subgrids. The grid has a slot for each
/// sky that the samples see, and `skies` says how they see it.
class Subgridder {
 public:
  virtual ~Subgridder() = default;

  virtual BatchLimits limits() const = 0;
  virtual void clear(Grid& grid, int slot, const CellBox& cells) = 0;
  /// Adds the batch's values to the grid.
  virtual void spread(const Batch& batch, std::span<const MuellerElement> skies, Grid& grid) = 0;
  /// The transpose of that, in place of the batch's values.
  virtual void collect(Batch& batch, std::span<const MuellerElement> skies, const Grid& grid) = 0;
  /// Frees its working memory, until that is next needed.
  virtual void free_scratch() = 0;
};

}  // namespace uvsplat::idg
