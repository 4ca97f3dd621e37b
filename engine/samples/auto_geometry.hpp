#pragma once

#include "engine/samples/samples.hpp"

namespace uvsplat {

/// The largest round angle, such as 0.25 mas, that does not pass `radians`.
double round_angle_down(double radians);

/// A round pixel size that puts at least four pixels across the finest fringe.
double suggest_scale_rad(double longest_uv);

/// The field that the data describe: two fringes of the shortest baseline. Dishes that share a site
/// in a far larger array do not count. `longest_uv` is in wavelengths.
double suggest_field_rad(const SampleSet& samples, double longest_uv);

inline constexpr int largest_suggested_size = 2048;

/// A round number of pixels that covers the field, from 256 to `max_size`; but fewer where those
/// hold the whole sky and a margin.
int suggest_size(double field_rad, double scale_rad, int max_size = largest_suggested_size);

}  // namespace uvsplat
