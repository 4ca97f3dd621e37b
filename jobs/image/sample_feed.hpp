#pragma once

#include <functional>
#include <set>

#include "engine/core/error.hpp"
#include "engine/core/run_context.hpp"
#include "engine/core/team.hpp"
#include "engine/ops/kernels/sample_extent.hpp"
#include "engine/samples/cuts.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

/// The data are sound, but every sample is dropped.
struct NoSamples : InputError {
  using InputError::InputError;
};

/// What a pass over the data found. The counts are of the first product.
struct DataSummary {
  std::string origin;  ///< The inputs' names, for messages.
  Observation observation;
  SampleCounts counts;
  SampleExtent extent;

  bool passes_grid(const ImageGeometry& geometry) const {
    return std::max(extent.max_u, extent.max_v) >= geometry.uv_limit();
  }
  /// Throws NoSamples, with the reasons.
  [[noreturn]] void nothing_left(std::string_view cure) const;
};

/// A source's chunks, after the shift, the uv range and the exclusions. Its arguments must outlive
/// it.
class SampleFeed {
 public:
  SampleFeed(VisibilitySource& source, const DataOptions& options, const RunContext& context,
             Team& team = alone());

  const std::string& origin() const { return summary_.origin; }
  /// About the new phase centre, if there is one.
  const Observation& observation() const { return summary_.observation; }
  /// Also drops what does not fit this image's grid. The extent stays that of the rest and those.
  void keep_within(const ImageGeometry& geometry) { grid_ = geometry; }
  /// Hands over every chunk from the start. Only the first pass warns, and its summary is the whole
  /// team's. Throws NoSamples.
  DataSummary read_all(const std::function<void(ProductChunks)>& take);

 private:
  /// The chain from the source's chunks to those that are handed over.
  ChunkStage stages();
  /// Notes what check_whole() needs to know of the samples before any is cut.
  void survey(std::span<const SampleChunk> chunks);
  /// Returns the counts of all that the team has read, before any cut.
  SampleCounts join_team();
  void check_whole(const SampleCounts& read) const;

  VisibilitySource& source_;
  const DataOptions& options_;
  const RunContext& context_;
  Team& team_;
  ChunkStage shift_;
  TangentOffset offset_;
  ChunkStage exclusions_;
  std::optional<ImageGeometry> grid_;
  int passes_ = 0;

  DataSummary summary_;
  SampleExtent uncut_extent_;
  std::set<int> antennas_;
  bool all_zero_ = true;
};

}  // namespace uvsplat
