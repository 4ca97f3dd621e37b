#include "jobs/correlate/gains.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/index_range.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/text/text_table.hpp"

namespace uvsplat {
namespace {

constexpr auto headings = std::to_array<Heading>({
    {"name", "name antenna ant station tile id antennaname stationname"},
    {"pol", "pol polarisation polarization feed"},
    {"amplitude", "amplitude amp gain"},
    {"phase", "phase"},
    {"delay", "delay"},
});

double parse_amplitude(std::string_view text) {
  const auto amplitude = parse_number(text);
  if (amplitude && (*amplitude == 0 || (*amplitude >= 1e-9 && *amplitude <= 1e9)))
    return *amplitude;
  throw UsageError(fmt::format("'{}' is not an amplitude; write 0, or a number from 1e-9 to 1e9",
                               printable(text)));
}

double parse_delay_s(std::string_view text) {
  const double delay_s = parse_duration_s(text);
  if (std::abs(delay_s) <= 1) return delay_s;
  throw UsageError(fmt::format("the delay '{}' is over a second; check its unit", printable(text)));
}

/// By its name, or else by its number from 0.
std::size_t find_antenna(const TextTable& table, const TextLine& row,
                         std::span<const Antenna> antennas) {
  const std::string name = printable(table.text(row, "name"));
  const auto named = std::ranges::find(antennas, lower_case(name),
                                       [](const Antenna& one) { return lower_case(one.name); });
  if (named != antennas.end()) return named - antennas.begin();
  const double number = parse_number(name).value_or(-1);
  if (number >= 0 && number < static_cast<double>(antennas.size()) && number == std::floor(number))
    return static_cast<std::size_t>(number);
  table.fail(
      row.number,
      fmt::format("there is no antenna '{}'; give a name such as {}, or a number from 0 to {}",
                  name, antennas.front().name, antennas.size() - 1));
}

IndexRange find_pols(const TextTable& table, const TextLine& row, int pols) {
  const std::string name = lower_case(table.text(row, "pol"));
  if (name.empty()) return {0, pols};
  if (name == "x" || name == "r" || name == "0") return {0, 1};
  if (name == "y" || name == "l" || name == "1") return {1, pols};
  table.fail(row.number,
             fmt::format("'{}' is not a polarisation; write X, Y, R or L", printable(name)));
}

}  // namespace

std::vector<InputGain> parse_gains(std::string_view bytes, const std::string& origin,
                                   std::span<const Antenna> antennas, int pols,
                                   const RunContext& context) {
  const TextTable table(bytes, origin, headings, "A1 X 1.2 30deg 5ns", context);
  if (!table.has_header()) {
    table.fail(table.rows().front().number,
               "there is no header; add one such as 'antenna pol amplitude phase_deg delay_ns'");
  }
  table.require({"name", "amplitude"});
  table.refuse_unknown_numbers("pol, phase or delay");
  std::vector<InputGain> gains(antennas.size() * pols);
  std::vector<int> lines(gains.size());
  for (const TextLine& row : table.rows()) {
    const std::size_t antenna = find_antenna(table, row, antennas);
    const InputGain gain{std::polar(table.quantity(row, "amplitude", parse_amplitude),
                                    table.quantity(row, "phase", parse_angle_rad, 0)),
                         table.quantity(row, "delay", parse_delay_s, 0)};
    const IndexRange range = find_pols(table, row, pols);
    for (std::size_t i = antenna * pols + range.begin; i < antenna * pols + range.end; ++i) {
      if (lines[i] != 0)
        table.fail(row.number, fmt::format("line {} gave this gain already; remove one", lines[i]));
      lines[i] = row.number;
      gains[i] = gain;
    }
  }
  if (const auto absent = std::ranges::find(lines, 0); absent != lines.end()) {
    table.fail(table.rows().back().number,
               fmt::format("the file ends without every gain of antenna {}; add a row, with an "
                           "amplitude of 0 to leave it out",
                           antennas[(absent - lines.begin()) / pols].name));
  }
  return gains;
}

}  // namespace uvsplat
