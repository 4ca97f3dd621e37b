#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/formats/datasets/read_plan.hpp"

namespace uvsplat {

/// One pass over the live rows of a plan, in the file's order, in batches that fit the processor's
/// cache. Bands with cells of one shape share a batch, so interleaved windows cost no extra reads.
class BlockReader {
 public:
  /// Neighbouring rows of a batch that are of one band.
  struct Run {
    std::size_t band = 0;
    IndexRange rows;
  };
  struct Batch {
    /// As the bands' request gives them, and so with no list of channels.
    VisBlock cells;
    std::vector<Run> runs;  ///< None at the end.
    /// One for each run, if they were asked for. A stage may have left it without samples.
    std::vector<VisBlock> blocks;
  };

  /// The input and the plan must outlive the reader, and the input must stay open.
  BlockReader(Input& input, const ReadPlan& plan, BlockStage stage, std::size_t max_samples);

  bool has_stage() const {
    return !stage_.empty() || !plan_.calibration.empty() || !plan_.bands.front().spectral.empty();
  }
  /// With `blocks`, it reads all correlations, and passes a copy of each run through the stage.
  void read(Batch& batch, bool blocks);
  /// The next block that has samples, or nothing at the end.
  std::optional<VisBlock> next();
  /// Of the samples in rows that are not live.
  const SampleCounts& counts() const { return counts_; }
  /// Rows of the plan that have been read or dropped.
  std::uint64_t rows_done() const { return rows_done_; }

 private:
  /// Rows of the present RowBlock that one request serves.
  struct Queue {
    const ReadBand* first_band = nullptr;
    CellRequest request;
    BlockStage corrections;
    /// With gains, the model must wait for them. This turns zeros into the negative of it.
    BlockStage late_subtraction;
    std::vector<std::uint64_t> rows;
    std::size_t done = 0;
  };
  struct Route {
    std::size_t band = 0;
    std::size_t queue = 0;
  };

  /// Null at the end.
  Queue* waiting_queue();
  void queue_next_rows();
  void label_rows(Batch& batch) const;
  VisBlock block_of(const VisBlock& cells, Run run) const;
  /// `less_model` may be null.
  VisBlock staged_block(const VisBlock& cells, const VisBlock* less_model, Run run) const;

  Dataset& dataset_;
  const TimeFilter& times_;
  const ReadPlan& plan_;
  BlockStage stage_;
  std::size_t max_samples_;
  std::vector<Queue> queues_;
  std::vector<std::optional<Route>> routes_;  ///< By setup.
  RowBlock labels_;
  std::uint64_t labels_start_;
  Batch batch_;  ///< These two are for next().
  std::size_t blocks_taken_ = 0;
  SampleCounts counts_;
  std::uint64_t rows_done_ = 0;
};

}  // namespace uvsplat
