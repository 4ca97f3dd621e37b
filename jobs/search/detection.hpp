#pragma once

namespace uvsplat::search {

/// A burst as one image shows it, or as it was fitted.
struct Detection {
  double step = 0;  ///< Of the middle of the pulse, at the middle of its sweep.
  double dm = 0;
  double width_steps = 1;
  double l = 0;
  double m = 0;
  double snr = 0;
  /// Its image's noise, over what the weights promise; at least 1.
  double noise_excess = 1;
};

}  // namespace uvsplat::search
