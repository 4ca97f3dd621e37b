#pragma once

namespace uvsplat {

/// A dispersed square pulse from a point, with a flat spectrum.
struct Burst {
  double time_s = 0;  ///< Its middle's arrival in the highest channel, from the first time step.
  double dm = 0;      ///< In pc/cm³.
  double width_s = 0;
  double flux_jy = 0;
  double l = 0;  ///< Direction cosines, east and north of the phase centre.
  double m = 0;
};

}  // namespace uvsplat
