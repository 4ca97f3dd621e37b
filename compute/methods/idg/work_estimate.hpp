#pragma once

#include <vector>

#include "compute/methods/idg/idg_plan.hpp"

namespace uvsplat::idg {

/// Says how a plan would cut up the first product's samples, from a few hundred of their rows.
class WorkEstimate {
 public:
  explicit WorkEstimate(const OperatorRequest& request);

  Work operator()(const Plan& plan) const;
  double lowest_frequency_hz() const { return lowest_frequency_hz_; }

 private:
  /// In wavelengths, as sums over the row's stretches of channels that can be joined.
  struct Row {
    float samples = 0;
    float stretches = 0;
    float length_uv = 0;
    float length_w = 0;
    float radius = 0;
    float w = 0;
  };

  void add_row(const SampleChunk& chunk, std::size_t row, const std::vector<std::uint8_t>& joins);

  std::vector<Row> rows_;  ///< By radius.
  double runs_per_group_ = 100;
  double lowest_frequency_hz_ = INFINITY;
};

}  // namespace uvsplat::idg
