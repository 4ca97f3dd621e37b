#pragma once

#include "engine/core/team.hpp"
#include "jobs/image/planes/part_operators.hpp"

namespace uvsplat {

/// The telescope's mean beam over a slice's samples, as far as the gridding has not applied it.
class MeanBeam {
 public:
  /// `imaging` has station beams, and must outlive it.
  explicit MeanBeam(const Imaging& imaging);

  /// Adds samples that have this share of the slice's weight.
  void add(const SampleSet& samples, double share);
  /// Where facets had a beam each, it is the beam on a pixel over that of its facet.
  HostImage finish(Team& team);

 private:
  const Imaging& imaging_;
  const Facets* facets_;  ///< If they have beams.
  HostImage on_pixels_;
  HostImage of_facets_;
};

}  // namespace uvsplat
