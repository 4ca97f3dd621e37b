#include "engine/plot/sexagesimal.hpp"

#include <cmath>

#include <fmt/core.h>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

struct Fields {
  long long whole;
  long long minutes;
  std::string seconds;
};

/// Rounds before it splits, so that 59.9996 seconds carries into the minutes.
Fields split(double seconds, int decimals) {
  const long long per_second = std::llround(std::pow(10.0, decimals));
  const long long steps = std::llround(seconds * static_cast<double>(per_second));
  const long long total = steps / per_second;
  std::string text = fmt::format("{:02}", total % 60);
  if (decimals > 0) text += fmt::format(".{:0{}}", steps % per_second, decimals);
  return {total / 3600, total / 60 % 60, text};
}

}  // namespace

std::string format_right_ascension(double radians, int decimals) {
  const double turns = radians / (2 * pi);
  const Fields fields = split((turns - std::floor(turns)) * 86400, decimals);
  return fmt::format("{:02}h{:02}m{}s", fields.whole % 24, fields.minutes, fields.seconds);
}

std::string format_declination(double radians, int decimals) {
  const Fields fields = split(std::abs(radians) / arcsec_rad, decimals);
  return fmt::format("{}{:02}°{:02}′{}″", radians < 0 ? "−" : "+", fields.whole, fields.minutes,
                     fields.seconds);
}

}  // namespace uvsplat
