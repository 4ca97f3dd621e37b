#include "engine/plot/sexagesimal.hpp"

#include <cmath>

#include "engine/core/units.hpp"

namespace uvsplat {

std::string format_right_ascension(double radians, int decimals) {
  const double turns = radians / (2 * pi);
  return format_sexagesimal("{:02}h{:02}m{}s", (turns - std::floor(turns)) * 86400, decimals, 24);
}

std::string format_declination(double radians, int decimals) {
  return (radians < 0 ? "−" : "+") +
         format_sexagesimal("{:02}°{:02}′{}″", std::abs(radians) / arcsec_rad, decimals);
}

}  // namespace uvsplat
