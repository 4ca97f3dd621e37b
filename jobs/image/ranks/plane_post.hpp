#pragma once

#include "jobs/image/imaging_report.hpp"
#include "jobs/image/ranks/division.hpp"

namespace uvsplat {

/// Where ranks image their own channels, carries the finished planes to the leader, who writes
/// them. The arguments must outlive it.
class PlanePost {
 public:
  /// The leader's `deliver` takes the others' planes, and its report their outcomes.
  PlanePost(const Division& division, const PlaneLayout& layout, PlaneSink deliver,
            ImagingReport& report);

  /// For the others: keeps a plane until its slice is done, so that they need not wait meanwhile.
  void hold(const PlaneLabel& label, const HostImage& image);
  /// Follows each slice. The others send theirs, and the leader takes one from each who has more.
  /// Returns whether it took any.
  bool exchange(const ImageGeometry& geometry);

 private:
  const PlaneLayout& layout_;
  Team& team_;
  PlaneSink deliver_;
  ImagingReport& report_;
  std::vector<int> slices_to_come_;  ///< By rank.
  std::vector<std::pair<PlaneLabel, HostImage>> held_;
};

}  // namespace uvsplat
