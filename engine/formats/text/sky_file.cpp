#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/text/text_table.hpp"
#include "engine/sky/simulator/sky.hpp"

namespace uvsplat {
namespace {

// RA and Dec are known so that such a table is refused, not read as offsets.
constexpr auto sky_headings = std::to_array<Heading>({
    {"name", "name source id label sourcename"},
    {"east", "east e l eastoffset raoffset dra"},
    {"north", "north n m northoffset decoffset ddec"},
    {"flux", "flux i s fluxdensity stokesi"},
    {"q", "q stokesq"},
    {"u", "u stokesu"},
    {"v", "v stokesv"},
    {"index", "index alpha spectralindex spix specindex spindex si"},
    {"major", "major maj majoraxis bmaj fwhm"},
    {"minor", "minor min minoraxis bmin"},
    {"angle", "angle pa positionangle bpa orientation"},
    {"frequency", "frequency freq referencefrequency reffreq reffrequency"},
    {"ra", "ra rightascension"},
    {"dec", "dec declination"},
});

constexpr auto default_order = std::to_array<std::string_view>(
    {"name", "east", "north", "flux", "index", "major", "minor", "angle"});
constexpr double steepest_index = 20;

double parse_index(std::string_view text) {
  const auto index = parse_number(text);
  if (index && std::abs(*index) <= steepest_index) return *index;
  throw UsageError(
      fmt::format("'{}' is not a spectral index; write it like -0.7", printable(text)));
}

/// Names such as 3C286 start with a digit, but unlike offsets they end with one too.
bool is_name(std::string_view cell) {
  if (!starts_with_number(cell)) return true;
  const bool has_letter = cell.find_first_not_of("0123456789+-.,eE") != cell.npos;
  return has_letter && starts_with_number(cell.substr(cell.size() - 1));
}

Beam read_shape(const TextTable& table, const TextLine& row) {
  const double major = table.quantity(row, "major", parse_angle_rad, 0);
  const Beam shape{major, table.quantity(row, "minor", parse_angle_rad, major),
                   table.quantity(row, "angle", parse_angle_rad, 0)};
  if (shape.minor_rad < 0 || shape.minor_rad > major || major > pi) {
    table.fail(row.number, "the widths must be 0 <= minor <= major <= 180deg; check their order");
  }
  return shape;
}

SkyComponent read_component(const TextTable& table, const TextLine& row) {
  const SkyComponent component{
      .l = table.quantity(row, "east", parse_angle_rad),
      .m = table.quantity(row, "north", parse_angle_rad),
      .flux_jy = table.quantity(row, "flux", parse_flux_jy),
      .spectral_index = table.quantity(row, "index", parse_index, 0),
      .reference_hz = table.quantity(row, "frequency", parse_frequency_hz, 0),
      .shape = read_shape(table, row),
      .q_jy = table.quantity(row, "q", parse_flux_jy, 0),
      .u_jy = table.quantity(row, "u", parse_flux_jy, 0),
      .v_jy = table.quantity(row, "v", parse_flux_jy, 0)};
  if (std::hypot(component.l, component.m) >= 1) {
    table.fail(row.number,
               "the source is off the sky; offsets are direction cosines, within 1rad "
               "(57.3deg) of the phase centre");
  }
  if (component.reference_hz < 0) table.fail(row.number, "the frequency must be positive");
  return component;
}

}  // namespace

std::vector<SkyComponent> parse_components(std::string_view bytes, const std::string& origin,
                                           const RunContext& context) {
  TextTable table(bytes, origin, sky_headings, "12arcsec -3arcsec 0.5Jy", context);
  if (!table.has_header()) {
    const bool named = is_name(table.rows().front().cells.front());
    table.assume_columns(std::span(default_order).subspan(named ? 0 : 1));
  }
  table.require({"east", "north", "flux"});
  table.refuse_unknown_numbers("q, u, v, index, frequency, major, minor or angle");
  std::vector<SkyComponent> components;
  for (const TextLine& row : table.rows()) components.push_back(read_component(table, row));
  return components;
}

}  // namespace uvsplat
