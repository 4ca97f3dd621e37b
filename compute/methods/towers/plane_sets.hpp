#pragma once

#include <vector>

namespace uvsplat::cpu {

/// A few w-planes, placed evenly about a tower's centre, that interpolate every w near it. A w is
/// measured here by the turns of phase that it makes at half the range of n: w · |n_centre|.
///
/// The screens of the two planes at ±offset are conjugates. So the even planes of a set hold the
/// pairs' sums, whose screen is a cosine, and the odd ones their differences, with i times a sine.
struct PlaneSet {
  int planes = 1;
  double reach = 0;            ///< From the centre.
  std::vector<float> offsets;  ///< Of each pair.
  int terms = 0;
  /// Each plane's weight as a Chebyshev series in (w − centre) / reach, of even or odd orders as
  /// the plane is: [plane][term]. Planes of zeros fill the last pass.
  std::vector<float> series;
};

/// A tower's cell holds this many planes side by side, and a pass over its samples fills them.
inline constexpr int tower_slots = 4;

/// From one plane to sixteen, each with the greatest reach that keeps within the error.
std::vector<PlaneSet> plane_sets(double max_error);

/// The smallest that spans this range of w, or else the largest.
const PlaneSet& set_spanning(const std::vector<PlaneSet>& sets, double range);

}  // namespace uvsplat::cpu
