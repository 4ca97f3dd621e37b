#pragma once

#include <cstdint>
#include <vector>

#include "engine/formats/datasets/channel_filter.hpp"
#include "engine/samples/product_former.hpp"

namespace uvsplat {

/// The selected channels of one setup. Its rows make chunks of their own.
struct ReadBand {
  CellRequest request;
  int setup = 0;
  RowGroup rows;
  std::vector<IndexRange> runs;  ///< Of selected channels, counted from the request's first.
  std::vector<Channel> channels;
  std::vector<ProductHands> products;
  /// Carries out a SpectralPlan, once any model is subtracted. Often empty.
  BlockStage spectral;
  std::size_t formed_channels = 0;  ///< How many there are after that.
};

/// What to read from one input.
struct ReadPlan {
  int field = 0;
  std::vector<ReadBand> bands;
  std::vector<int> setups_without_hands;  ///< Selected, but they cannot give every product.
  std::uint64_t first_row = 0;
  std::uint64_t end_row = 0;
  ChunkExtras extras;
  std::size_t input = 0;  ///< These two label its blocks and chunks.
  std::size_t pointing = 0;
  /// Divides by the gains, before any model is subtracted. Often empty.
  BlockStage calibration;

  bool has_live_rows() const;
  /// Infinite if no row has a finite time.
  double start_time_s() const;
};

/// A selection without products, as for a prediction, takes any one that each setup gives.
ReadPlan plan_field(Input& input, int field, const ChannelFilter& channels);

}  // namespace uvsplat
