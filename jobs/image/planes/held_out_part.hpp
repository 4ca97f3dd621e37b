#pragma once

#include "engine/core/team.hpp"
#include "jobs/image/planes/part_operators.hpp"
#include "jobs/image/planes/slices.hpp"

namespace uvsplat {

/// The most memory that a HeldOutPart takes beside its grids, for so many samples of each product.
double held_out_bytes(double samples, std::size_t products);

/// A copy of some blocks of a slice's rows. Neighbouring rows share their errors, so a block is all
/// that one baseline sees within a square of several uv cells.
class HeldOutPart {
 public:
  /// All the team calls it. The arguments must outlive it.
  HeldOutPart(const Slice& slice, const SampleExtent& extent, const Imaging& imaging,
              double reference_hz, Team& team, const RunContext& context);

  /// In the whole team.
  double weight(std::size_t product) const { return weights_[product]; }
  PartOperators& operators() { return operators_; }

 private:
  Imaging imaging_;
  std::vector<SampleSet> samples_;
  PartOperators operators_;
  std::vector<double> weights_;
};

}  // namespace uvsplat
