#include "engine/io/ms/subtables.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/TableAttr.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableLock.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/io/input_file.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using casacore::Table;
using Names = std::span<const std::string_view>;

// casacore's enumerations, by code. Spelling them out saves loading its measures library.
constexpr auto direction_frames = std::to_array<std::string_view>(
    {"J2000",     "JMEAN",     "JTRUE",    "APP",    "B1950",   "B1950_VLA", "BMEAN", "BTRUE",
     "GALACTIC",  "HADEC",     "AZEL",     "AZELSW", "AZELGEO", "AZELSWGEO", "JNAT",  "ECLIPTIC",
     "MECLIPTIC", "TECLIPTIC", "SUPERGAL", "ITRF",   "TOPO",    "ICRS"});
constexpr auto frequency_frames = std::to_array<std::string_view>(
    {"REST", "LSRK", "LSRD", "BARY", "GEO", "TOPO", "GALACTO", "LGROUP", "CMB"});
constexpr auto frequency_frames_in_fits =
    std::to_array<std::string_view>({"SOURCE", "LSRK", "LSRD", "BARYCENT", "GEOCENTR", "TOPOCENT",
                                     "GALACTOC", "LOCALGRP", "CMBDIPOL"});
constexpr auto correlation_names = std::to_array<std::string_view>(
    {"?",  "I",  "Q",  "U",  "V",  "RR", "RL", "LR", "LL", "XX", "XY", "YX", "YY",
     "RX", "RY", "LX", "LY", "XR", "XL", "YR", "YL", "PP", "PQ", "QP", "QQ"});

std::string name_of_code(Names names, int code) {
  if (code >= 0 && std::cmp_less(code, names.size())) return std::string(names[code]);
  return fmt::format("#{}", code);
}

template <class T>
T scalar_cell(const Table& table, const std::string& column, int row) {
  return casacore::ScalarColumn<T>(table, column)(row);
}

template <class T>
std::vector<T> array_cell(const Table& table, const std::string& column, int row) {
  if (!table.tableDesc().isColumn(column)) return {};
  const casacore::ArrayColumn<T> cells(table, column);
  return cells.isDefined(row) ? cells(row).tovector() : std::vector<T>();
}

std::string text_cell(const Table& table, const std::string& column, int row) {
  if (!table.tableDesc().isColumn(column)) return {};
  return printable(trimmed(scalar_cell<casacore::String>(table, column, row)));
}

/// A column's frame is one keyword, or another column of names or codes, with its own code list.
std::string frame_of(const Table& table, const std::string& column, int row, Names standard) {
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

/// What to multiply a column by for radians or hertz.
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

std::optional<SkyDirection> equatorial(double ra_rad, double dec_rad, std::string_view frame) {
  const std::string name = lower_case(frame);
  if (name == "j2000" || name.empty()) return SkyDirection{ra_rad, dec_rad, "FK5", 2000};
  if (name == "icrs") return SkyDirection{ra_rad, dec_rad, "ICRS", std::nullopt};
  if (name == "b1950" || name == "b1950_vla") return SkyDirection{ra_rad, dec_rad, "FK4", 1950};
  if (name == "app") return SkyDirection{ra_rad, dec_rad, "GAPPT", std::nullopt};
  return {};
}

Table open_if_present(const Table& main, const std::string& name) {
  const casacore::TableRecord& keywords = main.keywordSet();
  if (!keywords.isDefined(name) || !Table::isReadable(keywords.tableAttributes(name).name())) {
    return {};
  }
  return keywords.asTable(name, casacore::TableLock(casacore::TableLock::NoLocking));
}

Table open_subtable(const fs::path& path, const Table& main, const std::string& name) {
  Table table = open_if_present(main, name);
  if (table.isNull()) {
    reject_input(path, fmt::format("its {} table is missing; copy the whole set again", name));
  }
  return table;
}

}  // namespace

std::string_view explain_missing_rows(const Table& table) {
  std::error_code ignored;
  if (fs::exists(fs::path(table.tableName().c_str()) / "table.lock", ignored) && table.nrow() > 0) {
    return "the set is damaged, so copy or write it again";
  }
  return "its table.lock files, which hold the row counts, were probably deleted, so copy the set "
         "again with them";
}

Subtables::Subtables(fs::path path, const Table& main)
    : path_(std::move(path)),
      antennas_(open_subtable(path_, main, "ANTENNA")),
      fields_(open_subtable(path_, main, "FIELD")),
      descriptions_(open_subtable(path_, main, "DATA_DESCRIPTION")),
      windows_(open_subtable(path_, main, "SPECTRAL_WINDOW")),
      polarisations_(open_subtable(path_, main, "POLARIZATION")),
      observations_(open_if_present(main, "OBSERVATION")) {}

std::string Subtables::telescope() const {
  if (observations_.isNull() || observations_.nrow() == 0) return {};
  return text_cell(observations_, "TELESCOPE_NAME", 0);
}

std::vector<std::string> Subtables::antenna_names() const {
  std::vector<std::string> names(antennas_.nrow());
  for (std::size_t row = 0; row < names.size(); ++row) {
    names[row] = text_cell(antennas_, "NAME", static_cast<int>(row));
  }
  return names;
}

std::vector<Station> Subtables::stations() const {
  std::vector<Station> stations(antennas_.nrow());
  const bool has_diameters = antennas_.tableDesc().isColumn("DISH_DIAMETER");
  for (int row = 0; row < std::ssize(stations); ++row) {
    std::vector<double> position = array_cell<double>(antennas_, "POSITION", row);
    position.resize(3);
    stations[row] = {text_cell(antennas_, "NAME", row),
                     has_diameters ? scalar_cell<double>(antennas_, "DISH_DIAMETER", row) : 0,
                     {position[0], position[1], position[2]},
                     lower_case(text_cell(antennas_, "MOUNT", row)).starts_with("equatorial")};
  }
  return stations;
}

Field Subtables::field(int id) const {
  check_id(id, fields_);
  // Any further numbers are polynomial terms in time, which the stored baselines already follow.
  const std::vector<double> angles = array_cell<double>(fields_, "PHASE_DIR", id);
  if (angles.size() < 2) {
    reject_input(path_, fmt::format("field {} has no PHASE_DIR; repair its FIELD table", id));
  }
  const double unit = unit_of(fields_, "PHASE_DIR");
  const std::string frame = frame_of(fields_, "PHASE_DIR", id, direction_frames);
  Field field{.name = text_cell(fields_, "NAME", id),
              .direction = equatorial(angles[0] * unit, angles[1] * unit, frame)};
  if (!field.direction) field.unsupported_frame = printable(frame);
  return field;
}

Setup Subtables::setup(int id) const {
  check_id(id, descriptions_);
  const int window = scalar_cell<int>(descriptions_, "SPECTRAL_WINDOW_ID", id);
  const int polarisation = scalar_cell<int>(descriptions_, "POLARIZATION_ID", id);
  check_id(window, windows_);
  check_id(polarisation, polarisations_);

  Setup setup;
  for (const int code : array_cell<int>(polarisations_, "CORR_TYPE", polarisation)) {
    setup.correlations.push_back(name_of_code(correlation_names, code));
  }
  const std::vector<double> frequencies = array_cell<double>(windows_, "CHAN_FREQ", window);
  if (frequencies.empty() || setup.correlations.empty()) {
    reject_input(path_, fmt::format("data description {} has no CHAN_FREQ or no CORR_TYPE; repair "
                                    "its SPECTRAL_WINDOW and POLARIZATION tables",
                                    id));
  }
  std::vector<double> widths = array_cell<double>(windows_, "CHAN_WIDTH", window);
  widths.resize(frequencies.size());
  const double unit = unit_of(windows_, "CHAN_FREQ");
  for (std::size_t i = 0; i < frequencies.size(); ++i) {
    const double width = std::isfinite(widths[i]) ? std::abs(widths[i]) : 0;
    setup.channels.push_back(
        {.window = window, .nominal_hz = frequencies[i] * unit, .width_hz = width * unit});
  }
  const std::string frame = frame_of(windows_, "CHAN_FREQ", window, frequency_frames);
  const std::size_t index = std::ranges::find(frequency_frames, frame) - frequency_frames.begin();
  if (index < frequency_frames.size()) setup.spectral_frame = frequency_frames_in_fits[index];
  return setup;
}

void Subtables::check_ids(const RowBlock& block) const {
  const auto check_all = [&](const std::vector<std::int32_t>& ids, const Table& table) {
    // Negative ids come out as the largest.
    std::uint32_t largest = 0;
    for (const std::int32_t id : ids) largest = std::max(largest, static_cast<std::uint32_t>(id));
    check_id(static_cast<int>(largest), table);
  };
  check_all(block.setup, descriptions_);
  check_all(block.field, fields_);
  check_all(block.antenna1, antennas_);
  check_all(block.antenna2, antennas_);
}

void Subtables::check_id(int id, const Table& table) const {
  if (id >= 0 && std::cmp_less(id, table.nrow())) return;
  reject_input(path_, fmt::format("it refers to row {} of its {} table, which shows {} rows; {}",
                                  id, fs::path(table.tableName().c_str()).filename().string(),
                                  table.nrow(), explain_missing_rows(table)));
}

}  // namespace uvsplat
