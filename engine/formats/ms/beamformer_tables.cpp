#include "engine/formats/ms/beamformer_tables.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/datasets/casa_frames.hpp"
#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/table_cells.hpp"

namespace uvsplat {
namespace {

class BeamformerReader {
 public:
  BeamformerReader(const casacore::Table& main, const BeamformerRequest& request)
      : main_(main), request_(request) {}

  void read_lofar(Beamformer& former) const {
    Beamformer::Settings& settings = former.settings;
    settings.stations = stations();
    settings.station_direction = field_direction({"DELAY_DIR"});
    settings.tile_direction = field_direction({"LOFAR_TILE_BEAM_DIR", "DELAY_DIR"});
    settings.centre = field_direction({"REFERENCE_DIR", "DELAY_DIR"});
    read_applied_beam(settings);
    const casacore::Table windows = subtable("SPECTRAL_WINDOW");
    for (std::size_t row = 0; row < windows.nrow(); ++row) {
      const auto hz = optional_cell<double>(windows, "REF_FREQUENCY", row);
      const auto is_inside = [&](double channel) {
        return std::abs(channel - hz) <= 0.501 * lofar_subband_hz;
      };
      const bool is_narrow =
          optional_cell<double>(windows, "TOTAL_BANDWIDTH", row) < 1.01 * lofar_subband_hz;
      if (is_narrow &&
          std::ranges::all_of(array_cell<double>(windows, "CHAN_FREQ", row), is_inside))
        former.subbands_hz.push_back(hz);
    }
  }

  void read_mwa(Beamformer::Settings& settings) const {
    const casacore::Table table = subtable("MWA_TILE_POINTING");
    std::set<std::vector<int>> all;
    for (std::size_t row = 0; row < table.nrow(); ++row) {
      const std::vector<double> span_s = array_cell<double>(table, "INTERVAL", row);
      const bool is_apart =
          span_s.size() == 2 && (span_s[1] < request_.first_s || span_s[0] > request_.last_s);
      if (!is_apart || table.nrow() == 1) all.insert(array_cell<int>(table, "DELAYS", row));
    }
    if (all.size() > 1)
      throw InputError(
          "its tiles have several sets of delays, and so several beams; give each observation as a "
          "set of its own");
    const auto is_delay = [](int delay) { return delay >= 0 && delay <= 32; };
    if (all.empty() || all.begin()->size() != 16 || !std::ranges::all_of(*all.begin(), is_delay))
      throw InputError(
          "its MWA_TILE_POINTING table lacks 16 DELAYS from 0 to 32 for its times, which the beam "
          "needs; copy them from the observation's metafits file");
    settings.delays = *all.begin();
    if (std::ranges::count(settings.delays, 32) == 16)
      throw InputError(
          "its MWA_TILE_POINTING table has every dipole switched off; copy the true DELAYS from "
          "the observation's metafits file");
    settings.centre = field_direction({"REFERENCE_DIR", "PHASE_DIR"});
    read_applied_beam(settings);
    if (settings.applied != AppliedBeam::none) settings.applied = AppliedBeam::full;
  }

 private:
  casacore::Table subtable(const std::string& name) const {
    casacore::Table table = open_keyword_table(main_, name);
    if (!table.isNull()) return table;
    throw InputError(
        fmt::format("has no {} table, which the beam of {} needs; copy it from the observatory's "
                    "set, or do without a beam",
                    name, request_.telescope));
  }

  /// From the first of these columns that is set.
  SkyDirection field_direction(const std::vector<std::string>& columns) const {
    const casacore::Table fields = subtable("FIELD");
    for (const std::string& column : columns) {
      const DirectionCell cell(fields, column, request_.field_row, "TIME");
      if (cell.terms.empty() || (cell.is_unset() && column != columns.back())) continue;
      return fixed_direction(cell.terms[0], cell.terms[1], cell.moves() ? "moving" : cell.frame,
                             column);
    }
    throw InputError(
        fmt::format("its FIELD table has no {}, which the beam needs; repair it", columns.front()));
  }

  SkyDirection fixed_direction(double longitude, double latitude, const std::string& frame,
                               const std::string& what) const {
    const auto direction =
        casa_direction(longitude, latitude, frame.empty() ? "J2000" : frame, request_.first_s);
    if (direction && std::isfinite(longitude + latitude)) return *direction;
    throw InputError(
        fmt::format("its {} is not a fixed place on the sky, which the beam needs; give it in "
                    "J2000, or do without a beam",
                    what));
  }

  static std::vector<EarthVector> vectors(const casacore::Table& table, const std::string& column,
                                          std::size_t row) {
    const std::vector<double> numbers = array_cell<double>(table, column, row);
    if (!std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); })) return {};
    std::vector<EarthVector> all;
    for (std::size_t i = 0; i + 2 < numbers.size(); i += 3)
      all.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
    return all;
  }

  /// Nothing if the row lacks a part.
  static std::optional<AntennaField> antenna_field(const casacore::Table& table, std::size_t row,
                                                   const std::vector<EarthVector>& reference) {
    const auto position = vectors(table, "POSITION", row);
    const auto axes = vectors(table, "COORDINATE_AXES", row);
    const auto offsets = vectors(table, "ELEMENT_OFFSET", row);
    const auto flags = array_cell<bool>(table, "ELEMENT_FLAG", row);
    if (reference.empty() || position.empty() || axes.size() != 3 || offsets.empty() ||
        flags.size() != 2 * offsets.size())
      return {};
    AntennaField field{.axes = {axes[0], axes[1], axes[2]}};
    const EarthVector shift = earth::mix(1, position[0], -1, reference[0]);
    for (std::size_t i = 0; i < offsets.size(); ++i)
      field.elements.push_back(
          {earth::mix(1, shift, 1, offsets[i]), {!flags[2 * i], !flags[2 * i + 1]}});
    if (text_cell(table, "NAME", row).starts_with("LBA")) return field;
    field.tile_m = vectors(table, "TILE_ELEMENT_OFFSET", row);
    if (field.tile_m.empty()) return {};
    return field;
  }

  std::vector<std::vector<AntennaField>> stations() const {
    const casacore::Table table = subtable("LOFAR_ANTENNA_FIELD");
    const casacore::Table antennas = subtable("ANTENNA");
    const bool has_reference = antennas.tableDesc().isColumn("LOFAR_PHASE_REFERENCE");
    std::vector<std::vector<AntennaField>> all(antennas.nrow());
    for (std::size_t row = 0; row < table.nrow(); ++row) {
      const int id = scalar_cell<int>(table, "ANTENNA_ID", row);
      if (id < 0 || id >= std::ssize(all)) continue;
      std::optional<AntennaField> field = antenna_field(
          table, row, vectors(antennas, has_reference ? "LOFAR_PHASE_REFERENCE" : "POSITION", id));
      if (!field)
        throw InputError(
            fmt::format("row {} of its LOFAR_ANTENNA_FIELD table lacks positions, axes or flags, "
                        "which the beam needs; copy the table from the observatory's set",
                        row));
      all[id].push_back(std::move(*field));
    }
    for (std::size_t id = 0; id < all.size(); ++id) {
      if (!all[id].empty()) continue;
      throw InputError(
          fmt::format("its LOFAR_ANTENNA_FIELD table has no row for the station {}, which the beam "
                      "needs; copy the table from the observatory's set",
                      text_cell(antennas, "NAME", id)));
    }
    return all;
  }

  /// DP3 notes on a column what it has divided the data by.
  void read_applied_beam(Beamformer::Settings& settings) const {
    const casacore::TableRecord& keywords =
        main_.tableDesc().columnDesc(request_.data_column).keywordSet();
    if (!keywords.isDefined("LOFAR_APPLIED_BEAM_MODE")) return;
    const std::string text = printable(keywords.asString("LOFAR_APPLIED_BEAM_MODE"));
    const std::string mode = lower_case(text);
    if (mode == "none") return;
    if (mode == "full" || mode == "default") settings.applied = AppliedBeam::full;
    if (mode == "arrayfactor" || mode == "array_factor")
      settings.applied = AppliedBeam::array_factor;
    if (mode == "element") settings.applied = AppliedBeam::element;
    if (settings.applied == AppliedBeam::none || !keywords.isDefined("LOFAR_APPLIED_BEAM_DIR")) {
      throw InputError(
          fmt::format("its column {} has LOFAR_APPLIED_BEAM_MODE '{}'; make that None, or else "
                      "Full, ArrayFactor or Element with a LOFAR_APPLIED_BEAM_DIR",
                      request_.data_column, text));
    }
    const casacore::TableRecord& measure = keywords.subRecord("LOFAR_APPLIED_BEAM_DIR");
    const auto angle_rad = [&](const char* name) {
      const casacore::TableRecord& angle = measure.subRecord(name);
      return angle.asDouble("value") * (angle.asString("unit") == "deg" ? degree_rad : 1);
    };
    settings.centre = fixed_direction(angle_rad("m0"), angle_rad("m1"), measure.asString("refer"),
                                      "LOFAR_APPLIED_BEAM_DIR");
  }

  const casacore::Table& main_;
  const BeamformerRequest& request_;
};

}  // namespace

std::shared_ptr<Beamformer> read_beamformer(const std::filesystem::path& path,
                                            const casacore::Table& main,
                                            const BeamformerRequest& request) {
  const std::string telescope = lower_case(request.telescope);
  if (telescope != "lofar" && telescope != "mwa") return {};
  auto former = std::make_shared<Beamformer>(
      Beamformer{.path = path, .first_s = request.first_s, .last_s = request.last_s});
  const auto note_damage = [&](std::string_view complaint) {
    former->problem = fmt::format(
        "casacore cannot read the tables or keywords of its beam ({}); copy the set again",
        printable(trimmed(complaint.substr(0, complaint.find('\n')))));
  };
  try {
    const BeamformerReader reader(main, request);
    if (telescope == "mwa") {
      reader.read_mwa(former->settings);
    } else {
      reader.read_lofar(*former);
    }
  } catch (const InputError& error) {
    former->problem = error.what();
  } catch (const casacore::AipsError& error) {
    note_damage(error.what());
  } catch (const casacore::ArrayError& error) {
    note_damage(error.what());
  }
  return former;
}

}  // namespace uvsplat
