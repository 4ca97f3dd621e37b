#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/formats/datasets/feed_survey.hpp"

namespace uvsplat {

/// Converts between the correlations that a data set stores and ideal ones, for which every station
/// has the feeds that the labels name, and Stokes I is the mean of the parallel hands.
class Conventions {
 public:
  explicit Conventions(Dataset& dataset);

  bool changes_values() const { return sums_hands_ || converts_feeds_; }
  /// To follow the name of the data set.
  std::vector<std::string> notices() const;

  /// Makes blocks with all these correlations ideal, and flags what the stored ones do not
  /// determine. It is empty if they are ideal already.
  BlockStage stage(const std::vector<std::string>& correlations);

  // These two change the values of a model, which are [row][channel][each of `correlations`].
  // Correlations that the cells lack count as zero.

  void to_stored(const std::vector<std::string>& correlations, std::span<const std::uint64_t> rows,
                 std::span<Complex> values);
  void to_ideal(const std::vector<std::string>& correlations, std::span<const std::uint64_t> rows,
                std::span<Complex> values);

 private:
  /// Calls visit(index among `rows`, its feed_mixing) for each row that the labels do not suit.
  template <class Visitor>
  void for_each_mixed_row(const LabelledBasis& basis, std::span<const std::uint64_t> rows,
                          Visitor&& visit);
  void convert_feeds(const LabelledBasis& basis, VisBlock& block);
  void convert_model(const std::vector<std::string>& correlations,
                     std::span<const std::uint64_t> rows, std::span<Complex> values,
                     bool to_stored);

  Dataset& dataset_;
  bool sums_hands_;
  FeedVerdicts verdicts_;
  bool converts_feeds_ = false;
};

}  // namespace uvsplat
