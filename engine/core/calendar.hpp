#pragma once

#include <string>

namespace uvsplat {

inline constexpr double day_s = 86400;
inline constexpr double j2000_s = 51544.5 * day_s;
inline constexpr double earth_turns_per_day = 1.00273781191135448;

/// The Earth rotation angle at a Modified Julian Date in seconds, from 0 to 2π.
double earth_rotation_rad(double time_s);

// Both take a Modified Julian Date in seconds, and give nothing for a time that cannot be one.

/// Such as "2006-06-15T20:53:05.000".
std::string iso_time(double mjd_s);
/// Such as "2006-06-15".
std::string iso_date(double mjd_s);

}  // namespace uvsplat
