#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "engine/core/geometry.hpp"
#include "engine/core/observation.hpp"

namespace uvsplat {

/// East, north and along a phase centre. n is negative on the far side of the sky.
struct DirectionCosines {
  double l = 0;
  double m = 0;
  double n = 1;
};

DirectionCosines cosines_of(const SkyDirection& direction, const SkyDirection& centre);
/// The direction at l and m from `centre`, in its frame, with a right ascension from 0 to 2π.
SkyDirection direction_at(double l, double m, const SkyDirection& centre);
double separation_rad(const SkyDirection& a, const SkyDirection& b);
/// In the frame of the first.
SkyDirection mean_direction(std::span<const SkyDirection> directions);
/// ICRS and J2000 count as one, and so do the apparent frames of dates within a day.
bool same_frame(const SkyDirection& a, const SkyDirection& b);

// These read 12h30m49.4s or 12:30:49.4, 12d23m28s, 12:23:28 or 12.23.28.0, or an angle with its
// unit. They throw UsageError.

double parse_right_ascension_rad(std::string_view text);
double parse_declination_rad(std::string_view text);

/// Moves the phase centre: it turns baselines to the new centre's axes, and changes their phases.
class Rephasing {
 public:
  /// Only the angles of the two are read, so they must be in one frame. `v_axis_rad` is the
  /// position angle in it of the baselines' v axis.
  Rephasing(const SkyDirection& from, const SkyDirection& to, double v_axis_rad = 0);

  Uvw turned(const Uvw& baseline) const;
  /// A visibility of this baseline, as it was, gains exp(−2πi · this / wavelength).
  double path_m(const Uvw& baseline_m) const;

 private:
  std::array<DirectionCosines, 3> axes_;  ///< The new u, v and w, along the old.
  double n_less_1_;
};

}  // namespace uvsplat
