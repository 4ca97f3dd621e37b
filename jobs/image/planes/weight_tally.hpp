#pragma once

#include <vector>

#include "engine/samples/weighting.hpp"
#include "jobs/image/planes/slices.hpp"

namespace uvsplat {

/// Counts what WSClean's header cards say of a slice's samples, while they are weighted.
class WeightTally {
 public:
  /// Lets `weigh` change some samples, and adds up the old weights of those that it keeps.
  void watch(const SetVisitor& weigh, std::vector<SampleSet>& products);
  /// Completes Slice::gridded, once the slice is summarised.
  void add_to(Slice& slice, const RunContext& context, Team& team) const;

 private:
  std::vector<double> data_weights_;  ///< For each product; empty if no weight has changed.
};

}  // namespace uvsplat
