#include "engine/formats/ms/subtables.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/pointing_table.hpp"
#include "engine/formats/ms/table_cells.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using casacore::Table;

// casacore's enumerations, by code. Spelling them out saves loading its measures library.
constexpr auto frequency_frames = std::to_array<std::string_view>(
    {"REST", "LSRK", "LSRD", "BARY", "GEO", "TOPO", "GALACTO", "LGROUP", "CMB"});
constexpr auto frequency_frames_in_fits =
    std::to_array<std::string_view>({"SOURCE", "LSRK", "LSRD", "BARYCENT", "GEOCENTR", "TOPOCENT",
                                     "GALACTOC", "LOCALGRP", "CMBDIPOL"});
constexpr auto correlation_names = std::to_array<std::string_view>(
    {"?",  "I",  "Q",  "U",  "V",  "RR", "RL", "LR", "LL", "XX", "XY", "YX", "YY",
     "RX", "RY", "LX", "LY", "XR", "XL", "YR", "YL", "PP", "PQ", "QP", "QQ"});

bool is_phased_array(std::string_view telescope) {
  return lower_case(telescope).starts_with("askap");
}

Table open_subtable(const fs::path& path, const Table& main, const std::string& name) {
  Table table = open_keyword_table(main, name);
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
      main_(main),
      antennas_(open_subtable(path_, main, "ANTENNA")),
      fields_(open_subtable(path_, main, "FIELD")),
      descriptions_(open_subtable(path_, main, "DATA_DESCRIPTION")),
      windows_(open_subtable(path_, main, "SPECTRAL_WINDOW")),
      polarisations_(open_subtable(path_, main, "POLARIZATION")),
      observations_(open_keyword_table(main, "OBSERVATION")),
      field_table_(main, fields_, is_phased_array(telescope())) {}

std::string Subtables::telescope() const {
  if (observations_.isNull() || observations_.nrow() == 0) return {};
  return text_cell(observations_, "TELESCOPE_NAME", 0);
}

std::vector<Station> Subtables::stations() const {
  std::vector<Station> stations(antennas_.nrow());
  for (int row = 0; row < std::ssize(stations); ++row) {
    std::vector<double> position = array_cell<double>(antennas_, "POSITION", row);
    position.resize(3);
    stations[row] = {text_cell(antennas_, "NAME", row),
                     optional_cell<double>(antennas_, "DISH_DIAMETER", row),
                     {position[0], position[1], position[2]},
                     lower_case(text_cell(antennas_, "MOUNT", row)).starts_with("equatorial")};
  }
  return stations;
}

Field Subtables::field(int id) const {
  check_id(field_table_.row_of(id), fields_);
  Field field = field_table_.field(id);
  field.rest_hz = rest_frequencies_hz(field_table_.row_of(id));
  return field;
}

/// The first line of each window. Many sets have no SOURCE table, or a broken one.
std::map<int, double> Subtables::rest_frequencies_hz(int field_row) const {
  std::map<int, double> by_window;
  try {
    const Table sources = open_keyword_table(main_, "SOURCE");
    if (sources.isNull() || !sources.tableDesc().isColumn("REST_FREQUENCY")) return by_window;
    const int source = optional_cell<int>(fields_, "SOURCE_ID", field_row);
    const std::vector<int> ids = scalar_cells<int>(sources, "SOURCE_ID", 0, sources.nrow());
    for (std::size_t row = 0; row < ids.size(); ++row) {
      if (source >= 0 && ids[row] != source) continue;
      const std::vector<double> lines = array_cell<double>(sources, "REST_FREQUENCY", row);
      if (lines.empty() || !std::isfinite(lines.front()) || lines.front() <= 0) continue;
      by_window.try_emplace(
          std::max(scalar_cell<int>(sources, "SPECTRAL_WINDOW_ID", row), Field::every_window),
          lines.front() * unit_of(sources, "REST_FREQUENCY"));
    }
  } catch (const casacore::AipsError&) {
    by_window.clear();
  }
  return by_window;
}

void Subtables::number_beams(std::uint64_t first, RowBlock& block) const {
  field_table_.numbers().number_beams(first, block);
}

std::vector<std::optional<RecordedPointing>> Subtables::recorded_pointings(
    std::span<const double> times_s) const {
  // A phased array's beams do not look along the dishes' axes.
  const Table table =
      is_phased_array(telescope()) ? Table() : open_keyword_table(main_, "POINTING");
  return read_pointings(table, times_s, stations(), fields_.nrow() > 1);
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
