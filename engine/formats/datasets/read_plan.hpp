#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "engine/formats/datasets/channel_filter.hpp"

namespace uvsplat {

/// Neighbouring channels of one window, and the hands that give a product in them.
struct HandRun {
  IndexRange channels;  ///< Counted from the request's first.
  int window = 0;
  Hands hands;
};

/// The selected channels of one setup. Its rows make chunks of their own.
struct ReadBand {
  int setup = 0;
  RowGroup rows;
  CellRequest request;
  std::vector<IndexRange> runs;  ///< Of selected channels, counted from the request's first.
  std::vector<Channel> channels;
  /// By the product's place in the request, for those with a window in which one of two stored
  /// hands was never observed. They cover `runs`.
  std::map<std::size_t, std::vector<HandRun>> hand_runs;
};

/// What to read from one input.
struct ReadPlan {
  int field = 0;
  std::vector<ReadBand> bands;
  std::vector<int> setups_without_hands;  ///< Selected, but they cannot give every product.
  std::uint64_t first_row = 0;
  std::uint64_t end_row = 0;
  bool remainders = false;  ///< As in Selection.

  bool has_live_rows() const;
};

/// A selection without products, as for a prediction, takes any one that each setup gives.
ReadPlan plan_field(Input& input, int field, const ChannelFilter& channels);

}  // namespace uvsplat
