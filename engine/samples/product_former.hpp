#pragma once

#include <deque>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "engine/core/index_range.hpp"
#include "engine/samples/stokes.hpp"

namespace uvsplat {

/// The correlations that give one product.
struct ProductHands {
  Hands hands;
  /// Those of each window in which one of two stored hands was never observed.
  std::map<int, Hands> lone;

  /// Half the first hand less half the second, which is zero where there is only one.
  ProductHands as_difference() const;
};

struct ChunkLimits {
  std::uint64_t expected_rows = 0;  ///< In all, so that no chunk grows or wastes memory.
  std::size_t max_samples = std::numeric_limits<std::size_t>::max();
  double max_bytes = std::numeric_limits<double>::infinity();  ///< Of all products together.
};

struct FormedChunks {
  std::deque<ProductChunks> finished;
  SampleCounts counts;  ///< Of the first product, unfinished chunks included.
};

/// The last stage for blocks: it forms the products of one band, and gathers them in chunks.
class ProductFormer {
 public:
  /// `output` must outlive it.
  ProductFormer(std::vector<ProductHands> products, ChunkExtras extras, ChunkLimits limits,
                FormedChunks& output);

  /// Takes a whole block. A change of channels starts new chunks.
  void add(const VisBlock& block);
  /// For add_rows(): `channels` are those that lie in `runs` of each row.
  void choose_channels(const std::vector<Channel>& channels, std::span<const IndexRange> runs);
  /// Takes the chosen channels of some rows where they lie.
  void add_rows(const VisBlock& block, IndexRange rows);
  /// Hands over the chunks that are begun.
  void finish();

 private:
  struct HandRun {
    IndexRange channels;
    Hands hands;
  };

  void start_chunks(const VisBlock& block);
  void form(const VisBlock& block, IndexRange rows, std::size_t product);

  std::vector<ProductHands> products_;
  ChunkExtras extras_;
  ChunkLimits limits_;  ///< Of the rows that no chunk has room for yet.
  FormedChunks* output_;
  std::vector<Channel> channels_;
  std::vector<std::vector<HandRun>> runs_;  ///< For each product.
  ProductChunks chunks_;
  std::size_t rows_left_ = 0;  ///< That the chunks have room for.
};

}  // namespace uvsplat
