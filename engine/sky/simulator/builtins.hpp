#pragma once

#include <string_view>

#include "engine/sky/simulator/array.hpp"

namespace uvsplat {

struct BuiltinArray {
  std::string_view name;
  std::string_view description;
  const std::string_view* text;
  Site site;  ///< Geocentric arrays have no use for it.
  double diameter_m;
};

struct BuiltinSky {
  std::string_view name;
  std::string_view description;
  const std::string_view* text;
};

// Each gives the built-in of that name, or null if the name is a file's. Anything else is a
// UsageError that lists the choices.

const BuiltinArray* find_builtin_array(std::string_view name);
const BuiltinSky* find_builtin_sky(std::string_view name);

}  // namespace uvsplat
