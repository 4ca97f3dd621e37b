#include "engine/spectral/rest_frequencies.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

struct CommonLine {
  std::string_view name;
  double rest_hz;
};

constexpr auto common_lines = std::to_array<CommonLine>({
    {"HI", 1420.405751768e6},   {"OH1612", 1612.231e6},     {"OH1665", 1665.4018e6},
    {"OH1667", 1667.359e6},     {"OH1720", 1720.530e6},     {"CH3OH6.7", 6668.5192e6},
    {"CH3OH12.2", 12178.597e6}, {"H2O", 22235.080e6},       {"NH3-11", 23694.4955e6},
    {"NH3-22", 23722.6333e6},   {"NH3-33", 23870.1292e6},   {"CO1-0", 115271.2018e6},
    {"CO2-1", 230538.0e6},      {"CO3-2", 345795.9899e6},   {"CO4-3", 461040.7682e6},
    {"CO6-5", 691473.0763e6},   {"13CO1-0", 110201.3543e6}, {"13CO2-1", 220398.6842e6},
    {"13CO3-2", 330587.9653e6}, {"C18O1-0", 109782.1734e6}, {"C18O2-1", 219560.3541e6},
    {"C18O3-2", 329330.5525e6}, {"HCN1-0", 88631.6022e6},   {"HCN3-2", 265886.4343e6},
    {"HCN4-3", 354505.4773e6},  {"HCO+1-0", 89188.5247e6},  {"HCO+3-2", 267557.6259e6},
    {"HCO+4-3", 356734.223e6},  {"CS2-1", 97980.9533e6},    {"CI1-0", 492160.651e6},
    {"CII", 1900536.9e6},
});

/// "12CO(2-1)" and "co 2-1" both become "co21".
std::string bare_name(std::string_view name) {
  std::string bare = lower_case(name);
  std::erase_if(bare, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return bare.starts_with("12co") ? bare.substr(2) : bare;
}

}  // namespace

double parse_rest_frequency_hz(std::string_view text) {
  const std::string bare = bare_name(text);
  if (bare.ends_with("hz") || parse_number(text)) {
    const double hz = parse_frequency_hz(text);
    require(hz > 0, "the frequency must be positive");
    return hz;
  }
  std::string names;
  for (const auto& [name, rest_hz] : common_lines) {
    if (bare_name(name) == bare) return rest_hz;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  }
  throw UsageError(fmt::format("'{}' is neither a frequency such as 230.538GHz nor one of {}",
                               printable(text), names));
}

std::string_view line_near(ChannelEdges band) {
  constexpr double max_redshift = 0.03;
  const auto distance = [&](const CommonLine& line) {
    return std::abs(1 - std::clamp(line.rest_hz, band.low_hz, band.high_hz) / line.rest_hz);
  };
  const CommonLine& nearest = *std::ranges::min_element(common_lines, {}, distance);
  return distance(nearest) < max_redshift ? nearest.name : "";
}

}  // namespace uvsplat
