#pragma once

#include <cstddef>
#include <vector>

#include "engine/formats/datasets/block_reader.hpp"

namespace uvsplat {

/// Forms the products of a BlockReader's rows, in one growing chunk for each band. The calling
/// thread reads each batch while a worker forms the one before. With no stage that is done where
/// the batch was read, and no block is made.
class ChunkReader {
 public:
  /// The first three are as for a BlockReader.
  ChunkReader(Input& input, const ReadPlan& plan, BlockStage stage = {},
              std::size_t chunk_samples = std::size_t{1} << 19);

  /// None at the end.
  ProductChunks next();
  BlockReader& blocks() { return blocks_; }
  const BlockReader& blocks() const { return blocks_; }
  /// Of the first product.
  SampleCounts counts() const;

 private:
  void form_batch();

  BlockReader blocks_;
  BlockReader::Batch batch_;
  BlockReader::Batch next_batch_;
  FormedChunks formed_;
  std::vector<ProductFormer> formers_;  ///< For each band.
};

}  // namespace uvsplat
