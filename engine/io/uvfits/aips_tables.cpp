#include "engine/io/uvfits/aips_tables.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/io/fits_frames.hpp"

namespace uvsplat {
namespace {

constexpr double most_source_windows = 1 << 24;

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

Source source_of_header(const FitsReader& file, const GroupLayout& layout) {
  double ra_deg = layout.ra_deg.value_or(0);
  double dec_deg = layout.dec_deg.value_or(0);
  if (ra_deg == 0 && dec_deg == 0) {
    ra_deg = file.number("OBSRA").value_or(0);
    dec_deg = file.number("OBSDEC").value_or(0);
  }
  return {.field = {.name = printable(file.text("OBJECT").value_or("")),
                    .direction = read_frame(file).direction(ra_deg, dec_deg)},
          .offset_hz = std::vector<double>(layout.window.length)};
}

Source source_of_row(const FitsReader& file, std::int64_t row, FitsFrame frame, int windows) {
  constexpr double missing = std::numeric_limits<double>::quiet_NaN();
  constexpr double apparent_epoch = -1;
  const double epoch = first_or(file.cell_numbers("EPOCH", row), 0);
  if (epoch > 0 && epoch != frame.equinox) {
    // The header's system belongs to the header's equinox.
    if (frame.equinox) frame.system.clear();
    frame.equinox = epoch;
  }
  if (epoch == apparent_epoch) frame.system = "GAPPT";
  Source source{
      .id = read_id(file, "ID. NO.", row),
      .field = {.name = printable(file.cell_text("SOURCE", row)),
                .direction = frame.direction(first_or(file.cell_numbers("RAEPO", row), missing),
                                             first_or(file.cell_numbers("DECEPO", row), missing))},
      .offset_hz = file.cell_numbers("FREQOFF", row)};
  source.offset_hz.resize(windows, source.offset_hz.size() == 1 ? source.offset_hz.front() : 0.0);
  return source;
}

}  // namespace

std::vector<Tuning> read_tunings(FitsReader& file, const GroupLayout& layout) {
  const std::size_t windows = layout.window.length;
  if (!file.move_to("AIPS FQ") || file.rows() == 0) {
    if (windows == 1) return {{.offset_hz = {0}, .step_hz = {layout.frequency.step}}};
    reject_input(file.path(), fmt::format("has {} IFs but no FQ table with their frequencies, so "
                                          "it may be cut short; copy or export it again",
                                          windows));
  }
  std::vector<Tuning> tunings;
  for (std::int64_t row = 0; row < file.rows(); ++row) {
    Tuning tuning{read_id(file, "FRQSEL", row), file.cell_numbers("IF FREQ", row),
                  file.cell_numbers("CH WIDTH", row)};
    if (tuning.offset_hz.size() < windows) {
      reject_input(file.path(), fmt::format("has {} IFs but frequencies for {} in its FQ table; "
                                            "export the data again",
                                            windows, tuning.offset_hz.size()));
    }
    tuning.step_hz.resize(windows);
    for (double& step_hz : tuning.step_hz) {
      if (step_hz == 0 || !std::isfinite(step_hz)) step_hz = layout.frequency.step;
    }
    tunings.push_back(std::move(tuning));
  }
  return tunings;
}

std::vector<Source> read_sources(FitsReader& file, const GroupLayout& layout) {
  file.move_to(0);
  const FitsFrame frame = read_frame(file);
  const Source of_header = source_of_header(file, layout);
  if (!layout.source.present()) {
    if (!layout.ra_deg && !layout.dec_deg && !file.number("OBSRA")) {
      reject_input(file.path(),
                   "gives no phase centre in RA and Dec; convert it to equatorial coordinates, or "
                   "add the cards OBSRA and OBSDEC");
    }
    return {of_header};
  }
  if (!file.move_to("AIPS SU") || file.rows() == 0) {
    const SkyDirection& centre = *of_header.field.direction;
    if (centre.ra_rad != 0 || centre.dec_rad != 0) return {of_header};
    reject_input(file.path(),
                 "has a SOURCE parameter but no SU table with the positions, so it may be cut "
                 "short; copy or export it again");
  }
  check_limit(file, static_cast<double>(file.rows()) * layout.window.length, most_source_windows,
              "pairs of a source and an IF");
  std::vector<Source> sources;
  sources.reserve(file.rows());
  for (std::int64_t row = 0; row < file.rows(); ++row) {
    sources.push_back(source_of_row(file, row, frame, layout.window.length));
  }
  return sources;
}

std::string find_unapplied_tables(FitsReader& file) {
  std::string found;
  for (const std::string kind : {"FG", "CL", "SN", "BP"}) {
    if (file.move_to("AIPS " + kind) && file.rows() > 0)
      found += (found.empty() ? "" : ", ") + kind;
  }
  return found;
}

std::vector<std::string> read_antenna_names(FitsReader& file) {
  std::vector<std::string> names;
  if (!file.move_to("AIPS AN")) return names;
  for (std::int64_t row = 0; row < file.rows(); ++row) {
    names.push_back(printable(file.cell_text("ANNAME", row)));
  }
  return names;
}

std::vector<Station> read_stations(FitsReader& file) {
  constexpr int most_stations = 65536;
  constexpr double equatorial_mount = 1;
  std::vector<Station> stations;
  if (!file.move_to("AIPS AN")) return stations;
  const double x = file.number("ARRAYX").value_or(0);
  const double y = file.number("ARRAYY").value_or(0);
  const double z = file.number("ARRAYZ").value_or(0);
  // Offsets from an array's centre have their x in its meridian.
  const std::complex<double> meridian = std::polar(1.0, std::atan2(y, x));
  for (std::int64_t row = 0; row < file.rows(); ++row) {
    const int number = read_id(file, "NOSTA", row);
    if (number < 1 || number > most_stations) continue;
    std::vector<double> offset = file.cell_numbers("STABXYZ", row);
    offset.resize(3);
    const std::complex<double> turned = meridian * std::complex(offset[0], offset[1]);
    stations.resize(std::max<std::size_t>(stations.size(), number));
    stations[number - 1] = {printable(file.cell_text("ANNAME", row)),
                            first_or(file.cell_numbers("DIAMETER", row), 0),
                            {x + turned.real(), y + turned.imag(), z + offset[2]},
                            first_or(file.cell_numbers("MNTSTA", row), 0) == equatorial_mount};
  }
  return stations;
}

}  // namespace uvsplat
