#include "engine/formats/uvfits/subarrays.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "engine/core/text.hpp"
#include "engine/formats/uvfits/table_columns.hpp"

namespace uvsplat {
namespace {

constexpr int max_antenna_number = 65536;

/// Zero for a row that is to be skipped.
int antenna_number(const NumberColumn& numbers, std::size_t row) {
  const std::size_t number = numbers.width() > 0 ? numbers.index_at(row) : row + 1;
  return number <= max_antenna_number ? static_cast<int>(number) : 0;
}

/// For each row of the present table.
std::vector<Station> read_stations(const FitsReader& file, bool is_idi) {
  constexpr double equatorial_mount = 1;
  const double x = file.number("ARRAYX").value_or(0);
  const double y = file.number("ARRAYY").value_or(0);
  const double z = file.number("ARRAYZ").value_or(0);
  // In AIPS, offsets from an array's centre have their x in its meridian.
  const std::complex<double> meridian = std::polar(1.0, is_idi ? 0 : std::atan2(y, x));
  const NumberColumn offsets(file, "STABXYZ");
  const NumberColumn diameters(file, "DIAMETER");
  const NumberColumn mounts(file, "MNTSTA");
  std::vector<Station> stations(file.rows());
  for (std::int64_t row = 0; row < std::ssize(stations); ++row) {
    const std::complex<double> turned =
        meridian * std::complex(offsets.at(row, 0), offsets.at(row, 1));
    stations[row] = {printable(file.cell_text("ANNAME", row)),
                     diameters.at(row),
                     {x + turned.real(), y + turned.imag(), z + offsets.at(row, 2)},
                     mounts.at(row) == equatorial_mount};
  }
  return stations;
}

/// To the digits of a header card.
bool same_frequency(double a_hz, double b_hz) {
  return std::abs(a_hz - b_hz) <= 1e-9 * std::abs(a_hz);
}

}  // namespace

Subarrays::Subarrays(FitsReader& file, const GroupLayout& layout) {
  const std::vector<TableVersion> tables =
      find_tables(file, layout.is_idi() ? "ARRAY_GEOMETRY" : "AIPS AN");
  has_table_ = !tables.empty();
  int highest_number = 0;
  for (const TableVersion& table : tables) {
    file.move_to(table.hdu);
    const NumberColumn numbers(file, "NOSTA");
    for (std::int64_t row = 0, rows = file.rows(); row < rows; ++row)
      highest_number = std::max(highest_number, antenna_number(numbers, row));
  }
  for (const TableVersion& table : tables) {
    file.move_to(table.hdu);
    if (subarrays_.empty() || subarrays_.back().number != table.version)
      add_table(file, table.version, highest_number, layout.is_idi());
  }
  if (subarrays_.empty()) subarrays_.emplace_back();
  if (layout.is_idi() && file.move_to("ANTENNA")) add_receivers(file);

  const double header_hz = layout.frequency.reference_value;
  for (Subarray& subarray : subarrays_) {
    if (subarray.reference_hz <= 0 || same_frequency(header_hz, subarray.reference_hz))
      subarray.reference_hz = header_hz;
  }
  // Programs that know no subarrays go by the header, and leave the tables' frequency out of date.
  const bool all_alike = std::ranges::all_of(subarrays_, [&](const Subarray& subarray) {
    return same_frequency(subarrays_.front().reference_hz, subarray.reference_hz);
  });
  if (!all_alike) return;
  for (Subarray& subarray : subarrays_) subarray.reference_hz = header_hz;
}

void Subarrays::add_table(FitsReader& file, int version, int first_spare, bool is_idi) {
  const bool is_first = subarrays_.empty();
  Subarray& subarray = subarrays_.emplace_back();
  subarray.number = version;
  subarray.reference_hz = file.number("FREQ").value_or(0);
  const NumberColumn numbers(file, "NOSTA");
  const std::vector<Station> own = read_stations(file, is_idi);
  for (std::int64_t row = 0; row < std::ssize(own); ++row) {
    const int number = antenna_number(numbers, row);
    if (number == 0) continue;
    const Station& station = own[row];
    int place = number - 1;
    const bool taken = !is_first && place < std::ssize(stations_) && is_listed_[place];
    if (!taken || stations_[place].name != station.name) {
      const auto known = station_named_.find(station.name);
      if (known != station_named_.end()) {
        place = known->second;
      } else if (taken) {
        place = std::max(first_spare, static_cast<int>(stations_.size()));
      }
    }
    stations_.resize(std::max<std::size_t>(stations_.size(), place + 1));
    is_listed_.resize(stations_.size());
    if (!is_listed_[place]) stations_[place] = station;
    is_listed_[place] = true;
    subarray.antennas[number] = {
        place, feeds_named(file.cell_text("POLTYA", row), file.cell_text("POLTYB", row)),
        station.position_m};
  }
  // Names that a table repeats, as after being cut to eight letters, identify nothing.
  std::map<std::string, std::vector<int>> places;
  for (const auto& [number, antenna] : subarray.antennas)
    places[stations_[antenna.station].name].push_back(antenna.station);
  for (const auto& [name, same] : places) {
    if (!name.empty() && same.size() == 1) station_named_.emplace(name, same.front());
  }
}

void Subarrays::add_receivers(const FitsReader& file) {
  const NumberColumn numbers(file, "ANTENNA_NO");
  const NumberColumn arrays(file, "ARRAY");
  const NumberColumn levels(file, "NO_LEVELS");
  for (std::int64_t row = 0, rows = file.rows(); row < rows; ++row) {
    auto& antennas = subarrays_[index_of(arrays.index_at(row))].antennas;
    const auto found = antennas.find(numbers.index_at(row));
    if (found == antennas.end()) continue;
    found->second.feeds = feeds_named(file.cell_text("POLTYA", row), file.cell_text("POLTYB", row));
    found->second.levels = levels.index_at(row);
  }
}

int Subarrays::index_of(int number) const {
  const auto found = std::ranges::lower_bound(subarrays_, number, {}, &Subarray::number);
  if (found == subarrays_.end() || found->number != number) return 0;
  return static_cast<int>(found - subarrays_.begin());
}

StationFeeds Subarrays::station_of(int index, int antenna) const {
  const std::map<int, SubarrayAntenna>& antennas = subarrays_[index].antennas;
  const auto found = antennas.find(antenna);
  if (found == antennas.end()) return {antenna - 1};
  return {found->second.station, found->second.feeds};
}

bool Subarrays::has_unlike_feeds() const {
  std::set<Feeds> kinds;
  for (const Subarray& subarray : subarrays_) {
    for (const auto& [number, antenna] : subarray.antennas) kinds.insert(antenna.feeds);
  }
  return are_unlike(kinds);
}

}  // namespace uvsplat
