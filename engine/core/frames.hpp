#pragma once

#include <functional>

#include "engine/core/observation.hpp"

// Changes of celestial frame, by ERFA. A direction names its frame as one of:
//
//   ICRS, FK5, FK4, FK4-NO-E  The FK frames have an equinox. FK5 at J2000 is taken as ICRS, which
//                             is what radio astronomy means by J2000.
//   GAPPT                     Apparent, from the Earth's centre, at the direction's date.
//   GALACTIC, SUPERGALACTIC   The longitude and latitude stand in ra_rad and dec_rad.
//   ECLIPTIC                  The same, about the mean ecliptic and equinox, by default of J2000.
//   FK5-TRUE, FK4-TRUE,       With the nutation at the equinox added.
//   ECLIPTIC-TRUE
//
// Everything here throws InputError for another name, and for GAPPT without a date.

namespace uvsplat {

/// Converts many directions, of which only the angles are read, from one frame to another.
class FrameConversion {
 public:
  /// Only the frames of the two matter.
  FrameConversion(const SkyDirection& from, const SkyDirection& to);

  /// Where the frames are the same, the angles stay as they are.
  SkyDirection operator()(const SkyDirection& direction) const;
  /// The position angle in the new frame of the old frame's north, there. Add it to a position
  /// angle of the old frame.
  double north_rad(const SkyDirection& direction) const;

  /// Changes a longitude and a latitude in place.
  using Step = std::function<void(double&, double&)>;

 private:
  SkyDirection to_;
  Step into_icrs_;
  Step out_of_icrs_;
};

SkyDirection in_frame_of(const SkyDirection& direction, const SkyDirection& other);
SkyDirection in_j2000(const SkyDirection& direction);

/// Whether it is ICRS, FK5, FK4, FK4-NO-E or GAPPT, which an image's header can name.
bool is_equatorial(const SkyDirection& direction);

}  // namespace uvsplat
