#include "engine/formats/ms/table_cells.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

using casacore::Table;
using Names = std::span<const std::string_view>;

// casacore's enumeration, by code. Spelling it out saves loading its measures library.
constexpr auto direction_frames = std::to_array<std::string_view>(
    {"J2000",     "JMEAN",     "JTRUE",    "APP",     "B1950",   "B1950_VLA", "BMEAN",   "BTRUE",
     "GALACTIC",  "HADEC",     "AZEL",     "AZELSW",  "AZELGEO", "AZELSWGEO", "JNAT",    "ECLIPTIC",
     "MECLIPTIC", "TECLIPTIC", "SUPERGAL", "ITRF",    "TOPO",    "ICRS",      "#22",     "#23",
     "#24",       "#25",       "#26",      "#27",     "#28",     "#29",       "#30",     "#31",
     "MERCURY",   "VENUS",     "MARS",     "JUPITER", "SATURN",  "URANUS",    "NEPTUNE", "PLUTO",
     "SUN",       "MOON",      "COMET"});

}  // namespace

std::string name_of_code(Names names, int code) {
  if (code >= 0 && std::cmp_less(code, names.size())) return std::string(names[code]);
  return fmt::format("#{}", code);
}

std::string text_cell(const Table& table, const std::string& column, std::size_t row) {
  if (!table.tableDesc().isColumn(column)) return {};
  return printable(trimmed(scalar_cell<casacore::String>(table, column, row)));
}

// A column's frame is one keyword, or another column of names or codes, with its own code list.
std::string frame_of(const Table& table, const std::string& column, std::size_t row,
                     Names standard) {
  const casacore::TableRecord& keywords = table.tableDesc().columnDesc(column).keywordSet();
  if (!keywords.isDefined("MEASINFO")) return {};
  const casacore::TableRecord& info = keywords.subRecord("MEASINFO");
  if (!info.isDefined("VarRefCol")) return info.isDefined("Ref") ? info.asString("Ref") : "";

  const std::string frames = info.asString("VarRefCol");
  if (table.tableDesc().columnDesc(frames).dataType() == casacore::TpString) {
    return text_cell(table, frames, row);
  }
  const int code = scalar_cell<int>(table, frames, row);
  if (info.isDefined("TabRefTypes") && info.isDefined("TabRefCodes")) {
    const std::vector<casacore::String> names = info.asArrayString("TabRefTypes").tovector();
    const std::vector<int> codes = info.toArrayInt("TabRefCodes").tovector();
    const std::size_t index = std::ranges::find(codes, code) - codes.begin();
    if (index < std::min(codes.size(), names.size())) return names[index];
  }
  return name_of_code(standard, code);
}

std::string direction_frame_of(const Table& table, const std::string& column, std::size_t row) {
  return frame_of(table, column, row, direction_frames);
}

double unit_of(const Table& table, const std::string& column) {
  const casacore::TableRecord& keywords = table.tableDesc().columnDesc(column).keywordSet();
  if (!keywords.isDefined("QuantumUnits")) return 1;
  const std::vector<casacore::String> units = keywords.asArrayString("QuantumUnits").tovector();
  constexpr auto known = std::to_array<std::pair<const char*, double>>(
      {{"deg", degree_rad}, {"kHz", 1e3}, {"MHz", 1e6}, {"GHz", 1e9}});
  for (const auto& [name, size] : known) {
    if (!units.empty() && units.front() == name) return size;
  }
  return 1;
}

DirectionCell::DirectionCell(const Table& table, const std::string& column, std::size_t row,
                             const std::string& origin)
    : terms(array_cell<double>(table, column, row)) {
  const std::size_t degree = std::max(optional_cell<int>(table, "NUM_POLY", row), 0);
  terms.resize(2 * std::min(terms.size() / 2, degree + 1));
  if (terms.empty()) return;
  const double unit = unit_of(table, column);
  for (double& term : terms) term *= unit;
  frame = direction_frame_of(table, column, row);
  if (moves()) origin_s = optional_cell<double>(table, origin, row);
}

bool DirectionCell::is_unset() const {
  return std::ranges::all_of(terms, [](double term) { return term == 0; });
}

bool DirectionCell::moves() const {
  return terms.size() > 2 &&
         std::any_of(terms.begin() + 2, terms.end(), [](double term) { return term != 0; });
}

std::pair<double, double> DirectionCell::at(double time_s) const {
  double longitude = 0;
  double latitude = 0;
  for (std::size_t end = terms.size(); end > 0; end -= 2) {
    longitude = longitude * (time_s - origin_s) + terms[end - 2];
    latitude = latitude * (time_s - origin_s) + terms[end - 1];
  }
  return {longitude, latitude};
}

}  // namespace uvsplat
