#include "engine/sky/simulator/builtins.hpp"

#include <array>
#include <filesystem>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace embedded {
extern const std::string_view arrays_core64, arrays_low96, arrays_vlbi12, arrays_y27_a,
    arrays_y27_d, skies_narrow_field, skies_point, skies_radio_galaxy, skies_rotating_disc,
    skies_wide_field;
}

namespace {

constexpr Site new_mexico{34.08 * degree_rad, -107.62 * degree_rad};
constexpr Site karoo{-30.71 * degree_rad, 21.44 * degree_rad};
constexpr Site murchison{-26.70 * degree_rad, 116.67 * degree_rad};

constexpr auto arrays = std::to_array<Builtin>({
    {"y27-a", "27 dishes in a Y, 36 km across, like the VLA in A", &embedded::arrays_y27_a,
     new_mexico, 25},
    {"y27-d", "27 dishes in a Y, 1 km across, like the VLA in D", &embedded::arrays_y27_d,
     new_mexico, 25},
    {"core64", "64 dishes with a dense core, 8 km across, like MeerKAT", &embedded::arrays_core64,
     karoo, 13.5},
    {"low96", "96 low-frequency stations for wide fields, 1.4 km across", &embedded::arrays_low96,
     murchison, 4},
    {"vlbi12", "12 dishes across a continent", &embedded::arrays_vlbi12, {}, 25},
});

constexpr auto skies = std::to_array<Builtin>({
    {"radio-galaxy", "a core, jets and lobes 100 arcsec long", &embedded::skies_radio_galaxy},
    {"narrow-field", "40 points of 1 mJy to 1 Jy across 131 arcsec", &embedded::skies_narrow_field},
    {"wide-field", "100 points of 1 mJy to 1 Jy across 82 arcmin", &embedded::skies_wide_field},
    {"rotating-disc", "a spectral line from a disc 7 arcmin across, on a continuum",
     &embedded::skies_rotating_disc},
    {"point", "1 Jy at the phase centre", &embedded::skies_point},
});

const Builtin* find_builtin(std::span<const Builtin> builtins, std::string_view name,
                            std::string_view flag) {
  std::string names;
  for (const Builtin& builtin : builtins) {
    if (builtin.name == lower_case(name)) return &builtin;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", builtin.name);
  }
  std::error_code ignored;
  const bool looks_like_path = name.find_first_of("./") != std::string_view::npos;
  if (looks_like_path || std::filesystem::exists(name, ignored)) return nullptr;
  throw UsageError(fmt::format("{} '{}' is neither a file nor built in; choose from {}", flag,
                               printable(name), names));
}

}  // namespace

const Builtin* find_builtin_array(std::string_view name) {
  return find_builtin(arrays, name, "--array");
}

const Builtin* find_builtin_sky(std::string_view name) {
  return find_builtin(skies, name, "--sky");
}

std::span<const Builtin> builtin_arrays() {
  return arrays;
}

std::span<const Builtin> builtin_skies() {
  return skies;
}

}  // namespace uvsplat
