#include "engine/formats/fits/fits_units.hpp"

#include <array>

#include <wcsunits.h>

#include "engine/core/text.hpp"

namespace uvsplat {

std::string standard_unit(const std::string& given) {
  constexpr std::size_t max_length = 71;
  for (const std::string& spelling : {given, upper_case(given)}) {
    // wcslib rewrites it in place, and it may grow.
    std::array<char, 8 * max_length> unit{};
    spelling.copy(unit.data(), max_length);
    wcsutrn(0, unit.data());
    int function = 0;
    double scale = 0;
    std::array<double, WCSUNITS_NTYPE> powers{};
    if (wcsulex(unit.data(), &function, &scale, powers.data()) == 0) return unit.data();
  }
  return given;
}

std::optional<double> unit_factor(const std::string& unit, const std::string& wanted) {
  if (unit.empty() || wanted.empty()) return 1;
  double scale = 1;
  double offset = 0;
  double power = 1;
  if (wcsunits(unit.c_str(), wanted.c_str(), &scale, &offset, &power) != 0) return {};
  return scale;
}

}  // namespace uvsplat
