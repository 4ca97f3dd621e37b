#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/text/text_table.hpp"
#include "engine/sky/simulator/array.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t max_antennas = 16384;
constexpr double lowest_ground_m = 6.3e6;
constexpr double highest_ground_m = 6.4e6;

// Latitude and longitude are known so that such a table is refused, not read as metres.
constexpr auto antenna_headings = std::to_array<Heading>({
    {"name", "name antenna ant station pad id label antennaname stationname"},
    {"east", "east e easting"},
    {"north", "north n northing"},
    {"up", "up u height h hgt elevation elev altitude alt"},
    {"x", "x"},
    {"y", "y"},
    {"z", "z"},
    {"diameter", "diameter diam dishdiameter dishdiam"},
    {"latitude", "latitude lat"},
    {"longitude", "longitude lon long"},
});

double parse_length_m(std::string_view text) {
  const std::string lowered = lower_case(text);
  const std::size_t end = lowered.find_last_of("0123456789.") + 1;
  const auto number = parse_number(lowered.substr(0, end));
  const std::string_view unit = trimmed(std::string_view(lowered).substr(end));
  if (number && unit == "km") return *number * 1e3;
  if (number && (unit.empty() || unit == "m" || unit == "metres" || unit == "meters"))
    return *number;
  throw UsageError(
      fmt::format("'{}' is not a length; write it like 12.5 (metres) or 3km", printable(text)));
}

/// Without a header: two or three coordinates, with a name before them, or after them and perhaps
/// a diameter.
void guess_columns(TextTable& table) {
  const auto& rows = table.rows();
  const TextLine& first = rows.front();
  const auto named_at = [&](std::size_t index) {
    return std::ranges::none_of(rows, [&](const TextLine& row) {
      return index < row.cells.size() && starts_with_number(row.cells[index]);
    });
  };
  const bool name_first = named_at(0);
  const bool name_last = !name_first && named_at(first.cells.size() - 1);
  const std::size_t numbers = first.cells.size() - (name_first || name_last);
  const bool numbered = numbers == 3 && rows.size() > 2 && counts_up(rows, 0);
  if (numbers < 2 || numbers > (name_last ? 4 : 3) || numbered) {
    table.fail(first.number,
               "cannot tell which columns are the position; add a header row such as 'name east "
               "north up'");
  }
  std::vector<std::string_view> keys{"x", "y", "z", "diameter"};
  keys.resize(numbers);
  if (name_first || name_last) keys.insert(name_first ? keys.begin() : keys.end(), "name");
  table.assume_columns(keys);
}

/// The columns of the three coordinates. The table may lack the last.
std::array<std::string_view, 3> find_axes(const TextTable& table) {
  const bool local = !table.has("x");
  const std::array<std::string_view, 3> axes{local ? "east" : "x", local ? "north" : "y",
                                             table.has("z") ? "z" : "up"};
  table.require({axes[0], axes[1]});
  if (!table.has(axes[2])) table.refuse_unknown_numbers("'up' if it is the height");
  return axes;
}

double parse_diameter_m(std::string_view text) {
  const double diameter_m = parse_length_m(text);
  if (diameter_m >= 0 && diameter_m <= 1e5) return diameter_m;
  throw UsageError(
      fmt::format("'{}' is not a diameter; write it like 25 (metres)", printable(text)));
}

bool on_earth(const Antenna& antenna) {
  const double radius = length(antenna.position_m);
  return radius > lowest_ground_m && radius < highest_ground_m;
}

void check_positions(const TextTable& table, const AntennaList& list) {
  std::map<Vector3, int> lines;
  for (std::size_t i = 0; i < list.antennas.size(); ++i) {
    const Antenna& antenna = list.antennas[i];
    const int line = table.rows()[i].number;
    if (list.geocentric ? !on_earth(antenna) : length(antenna.position_m) > lowest_ground_m / 2) {
      table.fail(line,
                 "the antenna is not on the Earth; give every position in metres, either as "
                 "east, north and up from the array's centre or as geocentric x, y and z");
    }
    const auto [earlier, is_new] = lines.emplace(antenna.position_m, line);
    if (is_new) continue;
    table.fail(line, fmt::format("the antenna is in the same place as that of line {}; remove one",
                                 earlier->second));
  }
}

}  // namespace

AntennaList parse_antennas(std::string_view bytes, const std::string& origin,
                           const RunContext& context) {
  TextTable table(bytes, origin, antenna_headings, "A1 -120.5 300 0", context);
  if (!table.has_header()) guess_columns(table);
  const auto axes = find_axes(table);
  const std::size_t count = table.rows().size();
  if (count < 2 || count > max_antennas) {
    table.fail(table.rows().back().number,
               fmt::format("an array needs 2 to {} antennas, and the file ends after {}",
                           max_antennas, count));
  }

  AntennaList list;
  for (const TextLine& row : table.rows()) {
    Antenna antenna{printable(table.text(row, "name"))};
    if (antenna.name.empty()) antenna.name = fmt::format("A{:02}", list.antennas.size() + 1);
    for (int axis = 0; axis < (table.has(axes[2]) ? 3 : 2); ++axis) {
      antenna.position_m[axis] = table.quantity(row, axes[axis], parse_length_m);
    }
    antenna.diameter_m = table.quantity(row, "diameter", parse_diameter_m, 0);
    list.antennas.push_back(antenna);
  }
  list.geocentric = table.has("x") && table.has("z") && on_earth(list.antennas.front());
  if (!list.geocentric && table.has("z") && table.has("up"))
    table.fail_in_header("both 'z' and 'up' give the height; remove or rename one");
  check_positions(table, list);
  return list;
}

}  // namespace uvsplat
