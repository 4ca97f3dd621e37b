#pragma once

namespace uvsplat::cpu {

/// One axis of the padded field. A tower's small transforms take it as periodic, and there a
/// w-screen would have a kink at its edge, whose transform reaches far. So in the padding, which no
/// pixel shows, the square of the direction cosine is bent to meet its neighbour smoothly.
class PeriodicField {
 public:
  PeriodicField() = default;
  PeriodicField(int pixels, int cells, double scale_rad, double max_error);

  /// The square of the direction cosine, at a place from −½ to ½ of the padded field.
  double squared_cosine(double place) const;
  /// How many cells a screen moves a sample by, but for `max_error` of it. `w_over_n` is |w| over
  /// the least n in the padded field.
  double spread(double w_over_n) const;

 private:
  double width_rad_ = 0;
  double bend_ = 0;  ///< The part of the field that is bent, on each side.
  double min_spread_ = 0;
  double sideband_spread_ = 0;
};

}  // namespace uvsplat::cpu
