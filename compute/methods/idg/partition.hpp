#pragma once

#include <vector>

#include "compute/methods/idg/idg_plan.hpp"
#include "compute/methods/idg/subgridder.hpp"

namespace uvsplat::idg {

/// Neighbouring channels of a row, in one subgrid. The first and the last are kept samples.
struct Run {
  /// Its layer and tile while the runs are sorted, and then its first value in its batch.
  std::uint64_t place;
  std::uint32_t chunk;
  std::uint32_t row;
  std::uint32_t channel : 26;
  std::uint32_t count : 5;
  /// Samples with w < 0 are gridded as their conjugates, at the opposite place.
  std::uint32_t conjugated : 1;
  std::int32_t pattern;
};

/// One product's samples, dealt to subgrids once for all major cycles.
class Partition {
 public:
  struct Share {
    std::vector<glsl::IdgSubgrid> subgrids;
    std::vector<glsl::IdgGroup> groups;
    std::size_t first_run = 0;
    std::size_t runs = 0;
    std::size_t values = 0;
  };
  struct Layer {
    std::vector<Share> shares;  ///< One for each batch.
    CellBox footprint;
  };

  /// The request and the plan must outlive it.
  Partition(const OperatorRequest& request, std::size_t product, const Plan& plan,
            const BatchLimits& limits, const RunContext& context);

  const Layer& layer(int index) const { return layers_[index]; }
  /// Sets all of the batch but its values, for which it makes room.
  void lay_out(int layer, const Share& share, Batch& batch) const;
  std::span<const Run> runs(const Share& share) const {
    return std::span(runs_).subspan(share.first_run, share.runs);
  }

 private:
  struct Place {
    int layer;
    int u;
    int v;
  };

  BulkVector<Run> cut_into_runs(std::size_t chunk_index) const;
  Place place_of(const Run& run) const;
  /// A group with no runs, that sees what this run sees.
  glsl::IdgGroup view_of(const Run& run) const;
  void sort_by_view(std::span<Run> runs) const;
  void deal(const BatchLimits& limits);
  glsl::IdgSubgrid subgrid_at(const Place& place, int first_group) const;

  const OperatorRequest& request_;
  const Plan& plan_;
  std::size_t product_;
  const SampleSet& samples_;
  /// Tiles are counted from −reach to reach.
  int reach_u_;
  int reach_v_;
  BulkVector<Run> runs_;
  std::vector<Layer> layers_;
};

/// Sorted runs jump about in the samples, whose memory is asked for this far ahead.
inline constexpr std::size_t runs_ahead = 12;

}  // namespace uvsplat::idg
