#pragma once

#include <string>

namespace uvsplat {

// `decimals`, from 0 to 9, counts the digits after the point of the seconds. The text is UTF-8.

/// Such as "12h30m49.423s", wrapped into one day.
std::string format_right_ascension(double radians, int decimals);

/// Such as "+12°23′28.04″".
std::string format_declination(double radians, int decimals);

}  // namespace uvsplat
