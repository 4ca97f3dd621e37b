#include "compute/methods/towers/periodic_field.hpp"

#include <algorithm>
#include <cmath>

namespace uvsplat::cpu {

PeriodicField::PeriodicField(int pixels, int cells, double scale_rad, double max_error)
    : width_rad_(cells * scale_rad), bend_(std::min(0.5 - 0.5 * pixels / cells, 0.25)) {
  // Fitted to the screens' transforms, which a test works out.
  const double digits = std::max(-std::log10(max_error), 4.0);
  min_spread_ = 0.44 * digits * std::pow(bend_, -0.78);
  sideband_spread_ = 0.29 * digits / std::sqrt(bend_);
}

double PeriodicField::squared_cosine(double place) const {
  // The kink is spread out by a bump of (1 − s²)⁴, of which this is the second integral.
  const double s = std::max((std::abs(place) - 0.5) / bend_, -1.0);
  const double s2 = s * s;
  const double integral =
      (63 + s2 * (315 + s2 * (-210 + s2 * (126 + s2 * (-45 + s2 * 7))))) / 512 + s / 2;
  return width_rad_ * width_rad_ * (place * place - 2 * bend_ * integral);
}

double PeriodicField::spread(double w_over_n) const {
  const double cells_per_place = w_over_n * width_rad_ * width_rad_;
  return (0.5 - 0.67 * bend_) * cells_per_place + sideband_spread_ * std::cbrt(cells_per_place) +
         min_spread_;
}

}  // namespace uvsplat::cpu
