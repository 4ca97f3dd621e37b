#include "engine/core/units.hpp"

#include <array>
#include <cmath>
#include <span>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

struct Unit {
  std::string_view name;
  double size;
  bool printed = true;
};

// Smallest first.
constexpr auto angle_units = std::to_array<Unit>({
    {"uas", 1e-6 * arcsec_rad},
    {"µas", 1e-6 * arcsec_rad, false},
    {"mas", 1e-3 * arcsec_rad},
    {"masec", 1e-3 * arcsec_rad, false},
    {"asec", arcsec_rad},
    {"arcsec", arcsec_rad, false},
    {"amin", 60 * arcsec_rad},
    {"arcmin", 60 * arcsec_rad, false},
    {"deg", degree_rad},
    {"rad", 1, false},
});
constexpr auto flux_units =
    std::to_array<Unit>({{"uJy", 1e-6}, {"µJy", 1e-6, false}, {"mJy", 1e-3}, {"Jy", 1}});
constexpr auto frequency_units =
    std::to_array<Unit>({{"Hz", 1}, {"kHz", 1e3}, {"MHz", 1e6}, {"GHz", 1e9}});
constexpr auto velocity_units = std::to_array<Unit>({{"m/s", 1}, {"km/s", 1e3}});
constexpr auto duration_units = std::to_array<Unit>({{"ms", 1e-3},
                                                     {"ns", 1e-9, false},
                                                     {"us", 1e-6, false},
                                                     {"µs", 1e-6, false},
                                                     {"s", 1},
                                                     {"min", 60},
                                                     {"h", 3600}});
constexpr auto byte_units = std::to_array<Unit>({{"kB", 1e3},
                                                 {"MB", 1e6},
                                                 {"MiB", 0x1p20, false},
                                                 {"GB", 1e9},
                                                 {"GiB", 0x1p30, false},
                                                 {"TB", 1e12, false}});

double parse_quantity(std::string_view text, std::span<const Unit> units, std::string_view kind,
                      std::string_view example) {
  std::string lowered = lower_case(trimmed(text));
  // Keyboards have either the Greek letter or the micro sign.
  if (const std::size_t mu = lowered.find("\u03bc"); mu != lowered.npos)
    lowered = fmt::format("{}u{}", lowered.substr(0, mu), lowered.substr(mu + 2));
  std::string names;
  for (const Unit& unit : units) {
    if (lowered.ends_with(lower_case(unit.name))) {
      const auto number = parse_number(lowered.substr(0, lowered.size() - unit.name.size()));
      if (number && std::isinf(*number * unit.size))
        throw UsageError(fmt::format("the {} '{}' is too large; write it like {}", kind,
                                     printable(text), example));
      if (number) return *number * unit.size;
    }
    if (unit.name.starts_with("µ")) continue;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", unit.name);
  }
  const std::string_view fault = parse_number(text) ? "has no unit" : "has an unknown unit or form";
  throw UsageError(fmt::format("the {} '{}' {}; write it like {} (units: {})", kind,
                               printable(text), fault, example, names));
}

std::string format_quantity(double value, std::span<const Unit> units, int digits = 4) {
  const Unit* best = &units.front();
  for (const Unit& unit : units) {
    const bool fits = value == 0 ? unit.size == 1 : std::abs(value) >= 0.99995 * unit.size;
    if (unit.printed && fits) best = &unit;
  }
  return fmt::format("{:.{}g} {}", value / best->size, digits, best->name);
}

}  // namespace

double parse_angle_rad(std::string_view text) {
  return parse_quantity(text, angle_units, "angle", "0.2mas");
}

double parse_flux_jy(std::string_view text) {
  if (const auto bare = parse_number(text)) return *bare;
  if (trimmed(text).ends_with("MJy")) {
    throw UsageError(fmt::format("the flux '{}' could be milli- or megajanskys; write mJy or Jy",
                                 printable(text)));
  }
  return parse_quantity(text, flux_units, "flux", "1mJy");
}

double parse_frequency_hz(std::string_view text) {
  return parse_quantity(text, frequency_units, "frequency", "1.4GHz");
}

double parse_velocity_m_s(std::string_view text) {
  return parse_quantity(text, velocity_units, "velocity", "5km/s");
}

double parse_duration_s(std::string_view text) {
  return parse_quantity(text, duration_units, "duration", "30s");
}

double parse_bytes(std::string_view text) {
  return parse_quantity(text, byte_units, "size", "2GB");
}

std::string format_angle(double radians) {
  return format_quantity(radians, angle_units);
}

std::string format_flux(double janskys) {
  return format_quantity(janskys, flux_units);
}

std::string format_frequency(double hertz) {
  return format_quantity(hertz, frequency_units);
}

std::string format_line_frequency(double hertz) {
  return format_quantity(hertz, frequency_units, 9);
}

std::string format_velocity(double metres_per_second) {
  return fmt::format("{:.9g} km/s", std::round(metres_per_second) / 1e3 + 0.0);
}

std::string format_duration(double seconds) {
  return format_quantity(seconds, duration_units);
}

std::string format_sexagesimal(std::string_view pattern, double seconds, int decimals, int period) {
  // Rounds before it splits, so that 59.9996 seconds carries into the minutes.
  const long long per_second = std::llround(std::pow(10.0, decimals));
  const long long steps = std::llround(seconds * static_cast<double>(per_second));
  const long long whole = steps / per_second;
  std::string rest = fmt::format("{:02}", whole % 60);
  if (decimals > 0) rest += fmt::format(".{:0{}}", steps % per_second, decimals);
  return fmt::format(fmt::runtime(pattern), whole / 3600 % period, whole / 60 % 60, rest);
}

std::string as_typed(std::string quantity) {
  std::erase(quantity, ' ');
  return quantity;
}

std::string format_bytes(double bytes) {
  return format_quantity(bytes, byte_units);
}

}  // namespace uvsplat
