#pragma once

#include <numbers>
#include <string>
#include <string_view>

namespace uvsplat {

inline constexpr double light_speed_m_s = 299792458.0;
inline constexpr double pi = std::numbers::pi;
inline constexpr double degree_rad = pi / 180;
inline constexpr double arcsec_rad = degree_rad / 3600;

// Each parser reads a number and its unit, in any letter case that is not ambiguous, and throws a
// UsageError that shows an example.

double parse_angle_rad(std::string_view text);
/// A bare number is in janskys, as in WSClean.
double parse_flux_jy(std::string_view text);
double parse_frequency_hz(std::string_view text);
double parse_velocity_m_s(std::string_view text);
double parse_duration_s(std::string_view text);
double parse_bytes(std::string_view text);

// Each formatter picks a unit that its parser reads, and gives four significant digits.

std::string format_angle(double radians);
std::string format_flux(double janskys);
std::string format_frequency(double hertz);
std::string format_duration(double seconds);
std::string format_bytes(double bytes);

// These two have the digits that tell a line's channels apart.

std::string format_line_frequency(double hertz);
std::string format_velocity(double metres_per_second);

/// Seconds, which are not negative, in a `pattern` that takes the hours or degrees modulo `period`,
/// the minutes, and the seconds with so many decimals.
std::string format_sexagesimal(std::string_view pattern, double seconds, int decimals,
                               int period = 360);

/// A formatted quantity as one word, for a command line.
std::string as_typed(std::string quantity);

}  // namespace uvsplat
