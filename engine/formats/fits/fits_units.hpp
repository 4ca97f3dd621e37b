#pragma once

#include <optional>
#include <string>

namespace uvsplat {

/// The standard spelling of a unit such as "DEGREES" or "mhz". One that has none stays as it is.
std::string standard_unit(const std::string& given);

/// How many of `wanted` make one `unit`, if they measure the same. No unit is taken as `wanted`.
std::optional<double> unit_factor(const std::string& unit, const std::string& wanted);

}  // namespace uvsplat
