#include "engine/formats/uvfits/aips_tables.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_frames.hpp"
#include "engine/formats/uvfits/table_columns.hpp"

namespace uvsplat {
namespace {

constexpr double max_source_windows = 1 << 24;
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

double first_or(const std::vector<double>& values, double fallback) {
  return values.empty() ? fallback : values.front();
}

int read_id(const FitsReader& file, const std::string& column, std::int64_t row) {
  const double id = first_or(file.cell_numbers(column, row), static_cast<double>(row + 1));
  if (std::isnan(id) || id < 0 || id >= std::numeric_limits<int>::max()) {
    reject_input(file.path(), fmt::format("its column '{}' holds the impossible number {}; export "
                                          "the data again",
                                          column, id));
  }
  return static_cast<int>(id);
}

/// Where the dishes pointed, which writers leave at zero if they do not know.
std::optional<SkyDirection> pointing_at(const FitsFrame& frame, double ra_deg, double dec_deg) {
  const bool known = std::isfinite(ra_deg) && std::abs(dec_deg) <= 90;
  if (!known || (ra_deg == 0 && dec_deg == 0)) return {};
  return frame.direction(ra_deg, dec_deg);
}

/// For a table without a negative CH WIDTH. AIPS and pyuvdata give the widths their signs, while
/// others leave that to SIDEBAND, as Difmap expects. The header's step is that of the first IF. If
/// it rises in a lower sideband, the bands have been turned round, and SIDEBAND is only history.
void sign_steps(std::vector<Tuning>& tunings, const NumberColumn& sidebands,
                double header_step_hz) {
  const bool first_is_lower = sidebands.at(0) < 0;
  if (first_is_lower && header_step_hz > 0) return;
  bool any_lower = false;
  for (std::size_t row = 0; row < tunings.size(); ++row) {
    for (std::size_t i = 0; i < sidebands.width(); ++i) any_lower |= sidebands.at(row, i) < 0;
  }
  for (std::size_t row = 0; row < tunings.size(); ++row) {
    std::vector<double>& steps_hz = tunings[row].step_hz;
    for (std::size_t i = 0; i < steps_hz.size(); ++i) {
      const double sign = any_lower ? sidebands.at(row, i, sidebands.at(row)) : header_step_hz;
      steps_hz[i] = sign < 0 ? -std::abs(steps_hz[i]) : std::abs(steps_hz[i]);
    }
  }
}

Source source_of_header(const FitsReader& file, const GroupLayout& layout) {
  double ra_deg = layout.ra_deg.value_or(0);
  double dec_deg = layout.dec_deg.value_or(0);
  if (ra_deg == 0 && dec_deg == 0) {
    ra_deg = file.number("OBSRA").value_or(0);
    dec_deg = file.number("OBSDEC").value_or(0);
  }
  const FitsFrame frame = read_frame(file);
  Source source{.field = {.name = printable(file.text("OBJECT").value_or("")),
                          .direction = frame.direction(ra_deg, dec_deg)},
                .offset_hz = std::vector<double>(layout.window.length),
                .dec_rad = dec_deg * degree_rad};
  source.field.pointing = pointing_at(frame, file.number("OBSRA").value_or(missing),
                                      file.number("OBSDEC").value_or(missing));
  for (const char* card : {"RESTFREQ", "RESTFRQ"}) {
    if (file.number(card) > 0) source.field.rest_hz[Field::every_window] = *file.number(card);
  }
  return source;
}

Source source_of_row(const FitsReader& file, std::int64_t row, FitsFrame frame, int windows) {
  constexpr double apparent_epoch = -1;
  // In FITS-IDI, EQUINOX reads like J2000 or 1950.0B, and EPOCH may be that of the proper motion.
  const std::string equinox = file.cell_text("EQUINOX", row);
  const double epoch = equinox.empty() ? first_or(file.cell_numbers("EPOCH", row), 0)
                       : equinox.find("1950") != equinox.npos ? 1950
                                                              : 2000;
  std::string id_column = "ID. NO.";
  for (const char* name : {"SOURCE_ID", "ID_NO."}) {
    if (!file.cell_numbers(name, row).empty()) id_column = name;
  }
  if (epoch > 0 && epoch != frame.equinox) {
    // The header's system belongs to the header's equinox.
    if (frame.equinox) frame.system.clear();
    frame.equinox = epoch;
  }
  if (epoch == apparent_epoch) frame.system = "GAPPT";
  const auto angle_deg = [&](const char* column) {
    return first_or(file.cell_numbers(column, row), missing);
  };
  Source source{.id = read_id(file, id_column, row),
                .field = {.name = printable(file.cell_text("SOURCE", row)),
                          .direction = frame.direction(angle_deg("RAEPO"), angle_deg("DECEPO"))},
                .offset_hz = file.cell_numbers("FREQOFF", row),
                .dec_rad = angle_deg("DECEPO") * degree_rad};
  source.field.pointing = pointing_at(frame, angle_deg("RAOBS"), angle_deg("DECOBS"));
  source.offset_hz.resize(windows, source.offset_hz.size() == 1 ? source.offset_hz.front() : 0.0);
  const std::vector<double> lines = file.cell_numbers("RESTFREQ", row);
  for (int window = 0; window < std::ssize(lines); ++window) {
    if (std::isfinite(lines[window]) && lines[window] > 0)
      source.field.rest_hz[lines.size() == 1 ? Field::every_window : window] = lines[window];
  }
  return source;
}

}  // namespace

std::vector<Tuning> read_tunings(FitsReader& file, const GroupLayout& layout) {
  const bool idi = layout.is_idi();
  const std::string_view table = idi ? "FREQUENCY" : "FQ";
  const std::size_t windows = layout.window.length;
  if (!file.move_to(idi ? "FREQUENCY" : "AIPS FQ") || file.rows() == 0) {
    if (windows == 1) return {{.offset_hz = {0}, .step_hz = {layout.frequency.step}}};
    reject_input(file.path(), fmt::format("has {} IFs but no {} table with their frequencies, so "
                                          "it may be cut short; copy or export it again",
                                          windows, table));
  }
  std::vector<Tuning> tunings;
  bool has_signed_widths = false;
  for (std::int64_t row = 0; row < file.rows(); ++row) {
    Tuning tuning{read_id(file, idi ? "FREQID" : "FRQSEL", row),
                  file.cell_numbers(idi ? "BANDFREQ" : "IF FREQ", row),
                  file.cell_numbers(idi ? "CH_WIDTH" : "CH WIDTH", row)};
    if (tuning.offset_hz.size() < windows) {
      reject_input(file.path(), fmt::format("has {} IFs but frequencies for {} in its {} table; "
                                            "export the data again",
                                            windows, tuning.offset_hz.size(), table));
    }
    if (idi && std::ranges::count(file.cell_numbers("SIDEBAND", row), -1) > 0) {
      reject_input(file.path(),
                   "has a lower sideband, and programs disagree on the order of its "
                   "channels in FITS-IDI; load it with AIPS's FITLD, and export it with FITTP");
    }
    tuning.step_hz.resize(windows);
    for (double& step_hz : tuning.step_hz) {
      has_signed_widths |= step_hz < 0;
      if (step_hz == 0 || !std::isfinite(step_hz)) step_hz = layout.frequency.step;
    }
    tunings.push_back(std::move(tuning));
  }
  if (!has_signed_widths && !idi)
    sign_steps(tunings, NumberColumn(file, "SIDEBAND"), layout.frequency.step);
  return tunings;
}

std::vector<Source> read_sources(FitsReader& file, const GroupLayout& layout) {
  file.move_to(layout.header_hdu);
  const FitsFrame frame = read_frame(file);
  Source of_header = source_of_header(file, layout);
  if (!layout.source.present() && !layout.is_idi()) {
    if (!layout.ra_deg && !layout.dec_deg && !file.number("OBSRA")) {
      of_header.field.direction.reset();
      of_header.field.problem =
          "has no phase centre in RA and Dec; convert the file to equatorial coordinates, or add "
          "the cards OBSRA and OBSDEC";
    }
    return {of_header};
  }
  if (!file.move_to(layout.is_idi() ? "SOURCE" : "AIPS SU") || file.rows() == 0) {
    const SkyDirection& centre = *of_header.field.direction;
    if (centre.ra_rad != 0 || centre.dec_rad != 0) return {of_header};
    reject_input(file.path(), fmt::format("has no {} table with its sources' positions, so it may "
                                          "be cut short; copy or export it again",
                                          layout.is_idi() ? "SOURCE" : "SU"));
  }
  check_limit(file, static_cast<double>(file.rows()) * layout.window.length, max_source_windows,
              "pairs of a source and an IF");
  std::vector<Source> sources;
  sources.reserve(file.rows());
  for (std::int64_t row = 0; row < file.rows(); ++row) {
    sources.push_back(source_of_row(file, row, frame, layout.window.length));
    sources.back().field.rest_hz.insert(of_header.field.rest_hz.begin(),
                                        of_header.field.rest_hz.end());
  }
  return sources;
}

}  // namespace uvsplat
