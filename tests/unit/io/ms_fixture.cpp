#include "tests/unit/io/ms_fixture.hpp"

#include <algorithm>
#include <map>

#include <casacore/casa/Arrays/Vector.h>
#include <casacore/casa/Containers/Record.h>
#include <casacore/tables/DataMan/DataManager.h>
#include <casacore/tables/DataMan/TiledShapeStMan.h>
#include <casacore/tables/Tables/ArrColDesc.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScaColDesc.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/SetupNewTab.h>
#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>

namespace uvsplat::test {
namespace {

using casacore::IPosition;
using casacore::String;
using casacore::Table;

Table new_table(const std::filesystem::path& path, std::size_t rows) {
  casacore::SetupNewTable setup(path.string(), casacore::TableDesc(), Table::New);
  return Table(setup, rows);
}

Table new_subtable(Table& main, const std::string& name, std::size_t rows) {
  Table table = new_table(std::filesystem::path(main.tableName().c_str()) / name, rows);
  main.rwKeywordSet().defineTable(name, table);
  return table;
}

template <class T, class Items, class Getter>
void add_scalars(Table& table, const std::string& name, const Items& items, Getter&& get) {
  table.addColumn(casacore::ScalarColumnDesc<T>(name));
  casacore::ScalarColumn<T> column(table, name);
  std::size_t row = 0;
  for (const auto& item : items) column.put(row++, std::invoke(get, item));
}

template <class T, class Values>
void put_array(Table& table, const std::string& name, std::size_t row, const IPosition& shape,
               const Values& values) {
  if (!table.tableDesc().isColumn(name)) table.addColumn(casacore::ArrayColumnDesc<T>(name));
  casacore::Array<T> array(shape);
  std::copy_n(values.begin(), array.size(), array.data());
  casacore::ArrayColumn<T>(table, name).put(row, array);
}

IPosition shape_of(const RecordedSetup& setup) {
  return {std::ssize(setup.correlations), std::ssize(setup.frequency_hz)};
}

template <class T>
void add_cell_column(Table& main, const std::string& name, MsStorage storage) {
  if (storage != MsStorage::tiled) return main.addColumn(casacore::ArrayColumnDesc<T>(name, 2));
  main.addColumn(casacore::ArrayColumnDesc<T>(name, 2),
                 casacore::TiledShapeStMan(name, IPosition{2, 3, 8}));
}

void add_dysco_column(Table& main, const std::string& name, const IPosition& shape) {
  casacore::Record options;
  options.define("dataBitCount", 16);
  options.define("weightBitCount", 12);
  options.define("distribution", "Uniform");
  options.define("normalization", "Row");
  options.define("distributionTruncation", 2.5);
  options.define("studentTNu", 0.0);
  const std::unique_ptr<casacore::DataManager> dysco(
      casacore::DataManager::getCtor("DyscoStMan")("dysco", options));
  main.addColumn(casacore::ArrayColumnDesc<Complex>(name, shape, casacore::ColumnDesc::Direct),
                 *dysco);
}

void write_cells(Table& main, const Recording& recording, const MsStyle& style) {
  main.addColumn(
      casacore::ArrayColumnDesc<double>("UVW", IPosition{3}, casacore::ColumnDesc::Direct));
  main.addColumn(casacore::ArrayColumnDesc<float>("WEIGHT", 1));
  add_cell_column<bool>(main, "FLAG", style.storage);
  if (style.has_spectrum) add_cell_column<float>(main, "WEIGHT_SPECTRUM", style.storage);
  for (const std::string& name : style.data_columns) {
    if (name == "FLOAT_DATA") {
      add_cell_column<float>(main, name, style.storage);
    } else if (style.storage == MsStorage::dysco) {
      add_dysco_column(main, name, shape_of(recording.setups[0]));
    } else {
      add_cell_column<Complex>(main, name, style.storage);
    }
  }
  for (std::size_t i = 0; i < recording.rows.size(); ++i) {
    const RecordedRow& row = recording.rows[i];
    const RecordedSetup& setup = recording.setups[row.setup];
    const IPosition shape{std::ssize(setup.correlations),
                          std::ssize(row.value) / std::ssize(setup.correlations)};
    put_array<double>(main, "UVW", i, {3}, std::vector{row.uvw_m.u, row.uvw_m.v, row.uvw_m.w});
    put_array<bool>(main, "FLAG", i, shape, row.flag);
    put_array<float>(main, "WEIGHT", i, {shape[0]}, row.weight);
    if (style.has_spectrum && style.has_spectrum(row))
      put_array<float>(main, "WEIGHT_SPECTRUM", i, shape, row.weight);
    for (const std::string& name : style.data_columns) {
      std::vector<Complex> values = row.value;
      if (name != style.data_columns.front())
        std::ranges::transform(values, values.begin(), std::negate());
      if (name != "FLOAT_DATA") put_array<Complex>(main, name, i, shape, values);
    }
  }
}

casacore::Record frames_in(const std::string& column) {
  casacore::Record info;
  info.define("VarRefCol", column);
  return info;
}

void write_fields(Table& main, const MsStyle& style) {
  Table fields = new_subtable(main, "FIELD", style.fields.size());
  add_scalars<String>(fields, "NAME", style.fields, &MsField::name);
  for (std::size_t i = 0; i < style.fields.size(); ++i) {
    put_array<double>(fields, "PHASE_DIR", i, {2, 1},
                      std::vector{style.fields[i].ra_rad, style.fields[i].dec_rad});
  }
  casacore::Record info;
  if (style.frame_by_row) {
    // Codes of the table's own, unlike casacore's.
    const std::vector<String> names{"AZEL", "ICRS", "B1950", "J2000"};
    add_scalars<int>(fields, "PhaseDir_Ref", style.fields, [&](const MsField& field) {
      return static_cast<int>(std::ranges::find(names, String(field.frame)) - names.begin());
    });
    info = frames_in("PhaseDir_Ref");
    info.define("TabRefTypes", casacore::Vector<String>(names));
    info.define("TabRefCodes", casacore::Vector<unsigned>{0, 1, 2, 3});
  } else {
    info.define("Ref", style.fields[0].frame);
  }
  casacore::TableColumn(fields, "PHASE_DIR").rwKeywordSet().defineRecord("MEASINFO", info);
}

void write_setups(Table& main, const std::vector<RecordedSetup>& setups) {
  const std::map<std::string, int> codes{{"I", 1},  {"V", 4},  {"RR", 5},  {"RL", 6},  {"LR", 7},
                                         {"LL", 8}, {"XX", 9}, {"XY", 10}, {"YX", 11}, {"YY", 12}};
  static constexpr int barycentric = 3;
  Table descriptions = new_subtable(main, "DATA_DESCRIPTION", setups.size());
  Table windows = new_subtable(main, "SPECTRAL_WINDOW", setups.size());
  Table polarisations = new_subtable(main, "POLARIZATION", setups.size());
  const auto id_of = [&](const RecordedSetup& setup) {
    return static_cast<int>(&setups.back() - &setup);
  };
  add_scalars<int>(descriptions, "SPECTRAL_WINDOW_ID", setups, id_of);
  add_scalars<int>(descriptions, "POLARIZATION_ID", setups, id_of);
  add_scalars<int>(windows, "MEAS_FREQ_REF", setups, [](const auto&) { return barycentric; });
  for (const RecordedSetup& setup : setups) {
    const IPosition shape = shape_of(setup);
    std::vector<int> types(shape[0]);
    for (std::size_t i = 0; i < types.size(); ++i) types[i] = codes.at(setup.correlations[i]);
    put_array<int>(polarisations, "CORR_TYPE", id_of(setup), {shape[0]}, types);
    put_array<double>(windows, "CHAN_FREQ", id_of(setup), {shape[1]}, setup.frequency_hz);
    put_array<double>(windows, "CHAN_WIDTH", id_of(setup), {shape[1]}, std::vector(shape[1], -1e6));
  }
  casacore::TableColumn(windows, "CHAN_FREQ")
      .rwKeywordSet()
      .defineRecord("MEASINFO", frames_in("MEAS_FREQ_REF"));
}

}  // namespace

std::filesystem::path write_ms(const std::filesystem::path& path, const Recording& recording,
                               const MsStyle& style) {
  std::filesystem::remove_all(path);
  Table main = new_table(path, recording.rows.size());
  add_scalars<int>(main, "FIELD_ID", recording.rows, &RecordedRow::field);
  add_scalars<int>(main, "DATA_DESC_ID", recording.rows, &RecordedRow::setup);
  add_scalars<int>(main, "ANTENNA1", recording.rows, &RecordedRow::antenna1);
  add_scalars<int>(main, "ANTENNA2", recording.rows, &RecordedRow::antenna2);
  add_scalars<double>(main, "TIME", recording.rows, &RecordedRow::time_s);
  add_scalars<bool>(main, "FLAG_ROW", recording.rows, &RecordedRow::flagged);
  write_cells(main, recording, style);
  write_fields(main, style);
  write_setups(main, recording.setups);

  Table antennas = new_subtable(main, "ANTENNA", style.antennas);
  add_scalars<String>(antennas, "NAME", std::vector<String>(style.antennas, "dish\t"),
                      std::identity());
  Table observations = new_subtable(main, "OBSERVATION", 1);
  add_scalars<String>(observations, "TELESCOPE_NAME", std::vector<String>{"TEST\x1b"},
                      std::identity());
  return path;
}

}  // namespace uvsplat::test
