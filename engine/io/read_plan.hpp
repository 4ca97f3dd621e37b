#pragma once

#include <cstdint>
#include <vector>

#include "engine/io/channel_filter.hpp"

namespace uvsplat {

/// The selected channels of one setup. Its rows make chunks of their own.
struct ReadBand {
  int setup = 0;
  RowGroup rows;
  CellRequest request;
  std::vector<IndexRange> runs;  ///< Of selected channels, counted from the request's first.
  std::vector<Channel> channels;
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

ReadPlan plan_field(const Input& input, int field, const ChannelFilter& channels);

}  // namespace uvsplat
