#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "engine/formats/datasets/read_plan.hpp"

namespace uvsplat {

inline constexpr std::size_t most_chunk_samples = std::size_t{1} << 18;

/// One pass over an input. Rows are read in the file's order, in batches that fit the processor's
/// cache, and dealt to one growing chunk for each band; so interleaved windows cost no extra reads.
/// The calling thread reads each batch while a worker converts the one before.
class ChunkReader {
 public:
  /// Both arguments must outlive the reader, and the input must stay open.
  ChunkReader(Input& input, const ReadPlan& plan, std::size_t chunk_samples = most_chunk_samples);

  /// None at the end.
  ProductChunks next();
  /// Of the first product.
  const SampleCounts& counts() const { return counts_; }
  /// Rows of the plan that have been read or dropped.
  std::uint64_t rows_done() const { return rows_done_; }

 private:
  /// Rows of the present block that one request serves.
  struct Queue {
    CellRequest request;
    std::vector<std::uint64_t> rows;
    std::size_t done = 0;
  };
  struct Collector {
    const ReadBand* band = nullptr;
    std::size_t queue = 0;
    std::uint64_t rows_to_come = 0;
    std::size_t chunk_rows = 0;
    ProductChunks chunks;
    std::size_t rows_filled = 0;
  };

  struct Batch {
    std::span<const std::uint64_t> rows;  ///< Empty once they are collected.
    Cells cells;
  };

  void queue_next_block();
  void read_batch(Queue& queue, Batch& batch);
  void collect_batch();
  /// Takes batch rows from `first` on while they are of one band and fit; returns how many.
  std::size_t collect(std::span<const std::uint64_t> batch, std::size_t first);
  void start_chunks(Collector& collector) const;
  void finish_chunks(Collector& collector);
  /// Forms one product from some rows of the batch, from the chunk's sample `target` on.
  void convert(IndexRange rows, const ReadBand& band, std::size_t product, SampleChunk& chunk,
               std::size_t target);
  void copy_row_labels(std::uint64_t row, std::size_t cell_row, Collector& collector);

  Dataset& dataset_;
  const TimeFilter& times_;
  const ReadPlan& plan_;
  std::size_t chunk_samples_;
  std::vector<Queue> queues_;
  std::vector<Collector> collectors_;
  std::vector<Collector*> collector_of_setup_;
  std::deque<ProductChunks> finished_;
  RowBlock block_;
  std::uint64_t block_start_;
  Batch batch_;
  Batch next_batch_;
  SampleCounts counts_;
  std::uint64_t rows_done_ = 0;
};

}  // namespace uvsplat
