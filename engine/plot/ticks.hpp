#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/plot/stretch.hpp"

namespace uvsplat {

/// The smallest of 1, 2 or 5 times a power of ten that cuts `span` into at most `intervals`.
double round_step(double span, double intervals);

/// The multiples of `step` from `low` to `high`.
std::vector<double> multiples_between(double low, double high, double step);

/// Round values for a colour bar, ascending, no closer than `gap` (a fraction of its length).
std::vector<double> stretch_ticks(const Stretch& stretch, double gap);

/// The number without rounding noise, and with a true minus sign, in UTF-8.
std::string tick_label(double value);

struct DisplayUnit {
  std::string name;
  double size = 1;  ///< In the unit of the values.
};

/// The unit, from µas to degrees, in which offsets up to this many radians read best.
DisplayUnit angle_unit_for(double largest_rad);

/// Gives a unit that starts with "Jy" the prefix that suits the value. Other units stay.
DisplayUnit brightness_unit_for(double largest, std::string_view unit);

}  // namespace uvsplat
