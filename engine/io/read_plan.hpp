#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "engine/io/input.hpp"

namespace uvsplat {

/// The selected windows and channels. As in WSClean, a channel's number is its place among the
/// distinct frequencies of the selected windows of all inputs, lowest first.
class ChannelFilter {
 public:
  /// Throws InputError when the inputs do not have a selected window or channel.
  ChannelFilter(const std::vector<Input>& inputs, const Selection& selection);

  bool keeps(const Channel& channel) const;
  /// Of a channel that it keeps.
  int number_of(const Channel& channel) const;
  /// What is to be formed from the channels' correlations.
  const Selection& selection() const { return selection_; }

 private:
  void check_windows(const std::vector<Input>& inputs) const;

  Selection selection_;
  std::vector<double> numbered_hz_;
  double lowest_hz_ = -std::numeric_limits<double>::infinity();
  double highest_hz_ = std::numeric_limits<double>::infinity();
};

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
