#pragma once

#include <string>

namespace uvsplat {

inline constexpr double day_s = 86400;

// Both take a Modified Julian Date in seconds, and give nothing for a time that cannot be one.

/// Such as "2006-06-15T20:53:05.000".
std::string iso_time(double mjd_s);
/// Such as "2006-06-15".
std::string iso_date(double mjd_s);

}  // namespace uvsplat
