#pragma once

#include <string>
#include <string_view>

namespace uvsplat {

inline constexpr double day_s = 86400;
inline constexpr double j2000_s = 51544.5 * day_s;
inline constexpr double earth_turns_per_day = 1.00273781191135448;

// Times are Modified Julian Dates in seconds, in UTC. The two angles take that for UT1, which is
// within 0.9 s of it, and run from 0 to 2π.

double earth_rotation_rad(double time_s);
/// Apparent, at Greenwich.
double sidereal_time_rad(double time_s);
/// With the leap seconds that ERFA knows.
double tai_less_utc_s(double time_s);
/// The Modified Julian Date in days of Terrestrial Time, which ERFA's models take.
double terrestrial_mjd(double time_s);

/// The start of a day such as "2006-06-15", from 1960 to 2099. Throws UsageError.
double parse_date_s(std::string_view text);

// Both give nothing for a time that cannot be a date.

/// Such as "2006-06-15T20:53:05.000".
std::string iso_time(double mjd_s);
/// Such as "2006-06-15".
std::string iso_date(double mjd_s);

}  // namespace uvsplat
