#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <tuple>

#include <casacore/casa/Arrays/Matrix.h>
#include <casacore/casa/BasicSL/Constants.h>
#include <casacore/casa/IO/AipsIO.h>
#include <casacore/casa/IO/MemoryIO.h>
#include <casacore/casa/version.h>
#include <casacore/tables/DataMan/IncrementalStMan.h>
#include <casacore/tables/DataMan/StandardStMan.h>
#include <casacore/tables/DataMan/TiledColumnStMan.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/SetupNewTab.h>
#include <casacore/tables/Tables/TableAttr.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableInfo.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/ms/casacore_name.hpp"
#include "engine/formats/ms/run_casacore.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/sky/simulator/writers.hpp"

namespace uvsplat {
namespace embedded {
extern const std::string_view ms_descriptions;
}

namespace {

namespace cc = casacore;

constexpr int receptors = 2;
// casacore's codes.
constexpr int topocentric_code = 5;
constexpr int rr_code = 5;
constexpr int xx_code = 9;

template <class T>
cc::Vector<T> vector_of(const std::vector<T>& values) {
  return cc::Vector<T>(values);
}

/// Appends a row to a subtable, and fills its cells.
class NewRow {
 public:
  NewRow(const cc::Table& set, const char* subtable)
      : table_(set.keywordSet().asTable(subtable)), row_(table_.nrow()) {
    table_.addRow(1, true);
  }

  template <class T>
  NewRow& set(const char* column, const T& value) {
    cc::TableColumn(table_, column).putScalar(row_, value);
    return *this;
  }
  NewRow& text(const char* column, const std::string& value) {
    return set(column, cc::String(value));
  }
  template <class T>
  NewRow& array(const char* column, const cc::Array<T>& values) {
    cc::ArrayColumn<T>(table_, column).put(row_, values);
    return *this;
  }

 private:
  cc::Table table_;
  cc::rownr_t row_;
};

/// By the tables' names, as write_descriptions.cpp stored them.
std::map<std::string, cc::TableDesc> standard_descriptions() {
  const auto bytes = std::make_shared<cc::MemoryIO>(
      static_cast<const void*>(embedded::ms_descriptions.data()), embedded::ms_descriptions.size());
#if CASACORE_MAJOR_VERSION == 3 && CASACORE_MINOR_VERSION < 6
  cc::AipsIO stream(bytes.get());
#else
  cc::AipsIO stream(std::shared_ptr<cc::ByteIO>{bytes});
#endif
  stream.getstart("Descriptions");
  std::map<std::string, cc::TableDesc> descriptions;
  for (cc::String name; stream >> name, !name.empty();)
    descriptions[name].getFile(stream, cc::TableAttr());
  stream.getend();
  return descriptions;
}

std::unique_ptr<cc::Table> create_set(const std::string& path, cc::TableDesc description,
                                      const TrackLayout& layout) {
  const int channels = layout.band.channels;
  const cc::IPosition cell(2, layout.correlations, channels);
  for (const char* name : {"DATA", "FLAG", "WEIGHT_SPECTRUM"})
    description.rwColumnDesc(name).setShape(cell);
  description.rwColumnDesc("WEIGHT").setShape(cc::IPosition(1, layout.correlations));
  description.rwColumnDesc("SIGMA").setShape(cc::IPosition(1, layout.correlations));
  cc::TableRecord& uvw_keywords = description.rwColumnDesc("UVW").rwKeywordSet();
  uvw_keywords.rwSubRecord("MEASINFO").define("Ref", "J2000");
  description.rwColumnDesc("DATA").rwKeywordSet().define("UNIT", "Jy");
  description.rwColumnDesc("FLAG_CATEGORY")
      .rwKeywordSet()
      .define("CATEGORY", cc::Vector<cc::String>());

  cc::SetupNewTable setup(path, description, cc::Table::New);
  setup.bindAll(cc::StandardStMan(32768));
  // These never change, so they take no room in an incremental manager.
  const cc::IncrementalStMan constants;
  for (const char* name :
       {"ARRAY_ID", "DATA_DESC_ID", "EXPOSURE", "FEED1", "FEED2", "FIELD_ID", "INTERVAL",
        "OBSERVATION_ID", "PROCESSOR_ID", "SCAN_NUMBER", "STATE_ID"}) {
    setup.bindColumn(name, constants);
  }
  const auto tile = [&](const std::string& name, const cc::IPosition& shape) {
    setup.bindColumn(name, cc::TiledColumnStMan("Tiled" + name, shape));
  };
  const cc::IPosition sample_tile(3, layout.correlations, channels,
                                  std::clamp(32768 / channels, 1, 4096));
  for (const char* name : {"DATA", "FLAG", "WEIGHT_SPECTRUM"}) tile(name, sample_tile);
  for (const char* name : {"WEIGHT", "SIGMA"})
    tile(name, cc::IPosition(2, layout.correlations, 4096));
  tile("UVW", cc::IPosition(2, 3, 4096));

  return std::make_unique<cc::Table>(setup, cc::TableLock(cc::TableLock::PermanentLocking));
}

void add_subtable(cc::Table& set, const std::string& name, const cc::TableDesc& description) {
  cc::SetupNewTable setup(fmt::format("{}/{}", set.tableName().c_str(), name), description,
                          cc::Table::New);
  set.rwKeywordSet().defineTable(name, cc::Table(setup));
}

void write_antennas(const cc::Table& set, const TrackLayout& layout) {
  cc::Matrix<cc::Complex> response(receptors, receptors, cc::Complex());
  response(0, 0) = response(1, 1) = 1;
  const cc::Vector<double> no_offset(3, 0.0);
  const bool circular = layout.circular_feeds;
  for (int index = 0; index < std::ssize(layout.array.antennas); ++index) {
    const Antenna& antenna = layout.array.antennas[index];
    const auto [x, y, z] = antenna.position_m;
    NewRow(set, "ANTENNA")
        .text("NAME", antenna.name)
        .text("STATION", antenna.name)
        .text("TYPE", "GROUND-BASED")
        .text("MOUNT", "ALT-AZ")
        .array("POSITION", vector_of<double>({x, y, z}))
        .array("OFFSET", no_offset)
        .set("DISH_DIAMETER", antenna.diameter_m);
    NewRow(set, "FEED")
        .set("ANTENNA_ID", index)
        .set("SPECTRAL_WINDOW_ID", -1)
        .set("BEAM_ID", -1)
        .set("TIME", layout.middle_time_s)
        .set("INTERVAL", layout.interval_s * layout.times)
        .set("NUM_RECEPTORS", receptors)
        .array("BEAM_OFFSET", cc::Matrix<double>(2, receptors, 0.0))
        .array("POLARIZATION_TYPE",
               vector_of<cc::String>({circular ? "R" : "X", circular ? "L" : "Y"}))
        .array("POL_RESPONSE", response)
        .array("POSITION", no_offset)
        .array("RECEPTOR_ANGLE", vector_of<double>({0, circular ? 0 : pi / 2}));
  }
}

void write_band(const cc::Table& set, const TrackLayout& layout) {
  const int channels = layout.band.channels;
  const cc::Vector<double> widths(channels, layout.band.step_hz());
  NewRow(set, "SPECTRAL_WINDOW")
      .text("NAME", layout.origin)
      .set("NUM_CHAN", channels)
      .set("MEAS_FREQ_REF", topocentric_code)
      .set("REF_FREQUENCY", layout.stored_frequencies_hz().front())
      .set("TOTAL_BANDWIDTH", channels * layout.band.step_hz())
      .set("NET_SIDEBAND", 1)
      .array("CHAN_FREQ", vector_of(layout.stored_frequencies_hz()))
      .array("CHAN_WIDTH", cc::Vector<double>(channels, layout.stored_step_hz()))
      .array("EFFECTIVE_BW", widths)
      .array("RESOLUTION", widths);
  cc::Matrix<int> products(2, layout.correlations, 0);
  cc::Vector<int> types(layout.correlations);
  for (int i = 0; i < layout.correlations; ++i) {
    // The two bits of this number are the receptors of the two antennas.
    const int pair = layout.correlations == receptors ? 3 * i : i;
    products(0, i) = pair / 2;
    products(1, i) = pair % 2;
    types[i] = (layout.circular_feeds ? rr_code : xx_code) + pair;
  }
  NewRow(set, "POLARIZATION")
      .set("NUM_CORR", layout.correlations)
      .array("CORR_TYPE", types)
      .array("CORR_PRODUCT", products);
  NewRow(set, "DATA_DESCRIPTION").set("SPECTRAL_WINDOW_ID", 0).set("POLARIZATION_ID", 0);
}

void write_field(const cc::Table& set, const TrackLayout& layout) {
  cc::Matrix<double> centre(2, 1);
  centre(0, 0) = layout.centre.ra_rad;
  centre(1, 0) = layout.centre.dec_rad;
  const double half_s = layout.interval_s * layout.times / 2;
  NewRow(set, "FIELD")
      .text("NAME", layout.field)
      .set("TIME", layout.middle_time_s)
      .set("SOURCE_ID", layout.rest_hz > 0 ? 0 : -1)
      .array("PHASE_DIR", centre)
      .array("DELAY_DIR", centre)
      .array("REFERENCE_DIR", centre);
  NewRow(set, "OBSERVATION")
      .text("TELESCOPE_NAME", layout.array.name)
      .text("OBSERVER", layout.origin)
      .array("TIME_RANGE",
             vector_of<double>({layout.middle_time_s - half_s, layout.middle_time_s + half_s}));
  if (layout.rest_hz == 0) return;
  NewRow(set, "SOURCE")
      .text("NAME", layout.field)
      .set("TIME", layout.middle_time_s)
      .set("INTERVAL", 2 * half_s)
      .set("NUM_LINES", 1)
      .array("DIRECTION", vector_of<double>({layout.centre.ra_rad, layout.centre.dec_rad}))
      .array("PROPER_MOTION", vector_of<double>({0, 0}))
      .array("REST_FREQUENCY", vector_of<double>({layout.rest_hz}));
}

/// Later rows inherit these from the first.
void write_constants(cc::Table& set, const TrackLayout& layout) {
  const auto put = [&](const char* name, auto value) {
    cc::TableColumn(set, name).putScalar(0, value);
  };
  for (const char* name :
       {"ARRAY_ID", "DATA_DESC_ID", "FEED1", "FEED2", "FIELD_ID", "OBSERVATION_ID"})
    put(name, 0);
  put("PROCESSOR_ID", -1);
  put("STATE_ID", -1);
  put("SCAN_NUMBER", 1);
  put("EXPOSURE", layout.interval_s);
  put("INTERVAL", layout.interval_s);
}

/// A vector holds one scalar for each row.
template <class T>
void put_range(cc::Table& set, const cc::Slicer& rows, const char* name,
               const cc::Array<T>& values) {
  if (values.ndim() == 1) {
    cc::ScalarColumn<T>(set, name).putColumnRange(rows, cc::Vector<T>(values));
  } else {
    cc::ArrayColumn<T>(set, name).putColumnRange(rows, values);
  }
}

void append_rows(cc::Table& set, const TrackLayout& layout, TrackRows& rows) {
  const cc::rownr_t first = set.nrow();
  const auto count = static_cast<ssize_t>(rows.size());
  set.addRow(count);
  if (first == 0) write_constants(set, layout);
  const cc::Slicer range(cc::IPosition(1, static_cast<ssize_t>(first)), cc::IPosition(1, count));

  const cc::IPosition shape(3, layout.correlations, layout.band.channels, count);
  cc::Matrix<double> uvw(3, count);
  cc::Array<bool> flags(shape);
  cc::Vector<bool> row_flags(count);
  cc::Matrix<float> weights(layout.correlations, count);
  cc::Matrix<float> sigmas(layout.correlations, count);
  for (ssize_t row = 0; row < count; ++row) {
    uvw(0, row) = rows.uvw_m[row].u;
    uvw(1, row) = rows.uvw_m[row].v;
    uvw(2, row) = rows.uvw_m[row].w;
    row_flags[row] = rows.flagged[row];
    for (ssize_t correlation = 0; correlation < shape[0]; ++correlation) {
      double sum = 0;
      for (ssize_t channel = 0; channel < shape[1]; ++channel) {
        const ssize_t index = (row * shape[1] + channel) * shape[0] + correlation;
        flags.data()[index] = rows.flagged[row] || rows.weight[index] == 0;
        sum += rows.weight[index];
      }
      const auto mean = static_cast<float>(sum / static_cast<double>(shape[1]));
      weights(correlation, row) = mean;
      sigmas(correlation, row) = mean > 0 ? 1 / std::sqrt(mean) : 0;
    }
  }
  put_range(set, range, "TIME", vector_of(rows.time_s));
  put_range(set, range, "TIME_CENTROID", vector_of(rows.time_s));
  put_range(set, range, "ANTENNA1", vector_of(rows.antenna1));
  put_range(set, range, "ANTENNA2", vector_of(rows.antenna2));
  put_range(set, range, "FLAG_ROW", row_flags);
  put_range(set, range, "UVW", uvw);
  put_range(set, range, "FLAG", flags);
  put_range(set, range, "DATA", cc::Array<cc::Complex>(shape, rows.value.data(), cc::SHARE));
  put_range(set, range, "WEIGHT_SPECTRUM", cc::Array<float>(shape, rows.weight.data(), cc::SHARE));
  put_range(set, range, "WEIGHT", weights);
  put_range(set, range, "SIGMA", sigmas);
}

}  // namespace

void write_measurement_set(const std::filesystem::path& path, const TrackLayout& layout,
                           const RowSupplier& next_rows) {
  OutputFile output(path, OutputKind::directory);
  // casacore cannot make it in a folder with $ in its name. If this fails, so does casacore.
  std::error_code ignored;
  std::filesystem::create_directory(output.temporary_path(), ignored);
  std::unique_ptr<cc::Table> set;
  try {
    run_casacore([&] {
      const std::map<std::string, cc::TableDesc> descriptions = standard_descriptions();
      set = create_set(casacore_name(output.temporary_path()), descriptions.at("MAIN"), layout);
      set->tableInfo() = cc::TableInfo(cc::TableInfo::MEASUREMENTSET);
      for (const auto& [name, description] : descriptions) {
        if (name != "MAIN" && (name != "SOURCE" || layout.rest_hz > 0))
          add_subtable(*set, name, description);
      }
      write_antennas(*set, layout);
      write_band(*set, layout);
      write_field(*set, layout);
    });
    while (auto rows = next_rows()) run_casacore([&] { append_rows(*set, layout, *rows); });
    run_casacore([&] {
      set->flush(false, true);
      set.reset();
    });
  } catch (const cc::AipsError& error) {
    std::ignore = set.release();
    throw ResourceError(fmt::format(
        "cannot write {}: the disk may be full (casacore: {}); free some space or write elsewhere",
        path.string(), error.what()));
  } catch (...) {
    std::ignore = set.release();
    throw;
  }
  output.commit();
}

}  // namespace uvsplat
