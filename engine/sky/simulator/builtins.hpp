#pragma once

#include <span>
#include <string_view>

#include "engine/sky/simulator/array.hpp"

namespace uvsplat {

/// An array or a sky.
struct Builtin {
  std::string_view name;
  std::string_view description;
  const std::string_view* text;
  Site site;  ///< Skies and geocentric arrays have no use for it.
  double diameter_m = 0;
};

std::span<const Builtin> builtin_arrays();
std::span<const Builtin> builtin_skies();

// Each gives the built-in of that name, or null if the name is a file's. Anything else is a
// UsageError that lists the choices.

const Builtin* find_builtin_array(std::string_view name);
const Builtin* find_builtin_sky(std::string_view name);

}  // namespace uvsplat
