#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_file.hpp"
#include "engine/sky/simulator/writers.hpp"

namespace uvsplat {
namespace {

// One float32 would put a phase error of 1e-4 at the edge of a large image. So u, v, w and the date
// each come as two parameters of one name, which readers add.
constexpr std::array parameter_names{"UU", "VV", "WW",   "DATE",     "UU",
                                     "VV", "WW", "DATE", "BASELINE", "INTTIM"};
constexpr int split_parameters = 4;
constexpr int floats_per_value = 3;
constexpr std::size_t max_baseline_antennas = 2047;
constexpr std::size_t max_antennas_in_short_code = 255;
constexpr double julian_date_of_mjd_0 = 2400000.5;

/// The midnight before the first sample, from which dates count.
double reference_mjd(const TrackLayout& layout) {
  return std::floor(layout.time_s(0) / day_s);
}

void write_axis(FitsWriter& file, int axis, std::string_view type, double value, double step) {
  file.write_text(fmt::format("CTYPE{}", axis), type);
  file.write_number(fmt::format("CRVAL{}", axis), value);
  file.write_number(fmt::format("CDELT{}", axis), step);
  file.write_number(fmt::format("CRPIX{}", axis), 1);
}

void write_header(FitsWriter& file, const TrackLayout& layout) {
  std::array<LONGLONG, 7> axes{0, floats_per_value, layout.correlations, layout.band.channels, 1, 1,
                               1};
  int status = 0;
  fits_write_grphdrll(file.get(), 1, FLOAT_IMG, axes.size(), axes.data(), parameter_names.size(),
                      static_cast<LONGLONG>(layout.rows), 1, &status);
  file.check(status);
  constexpr int stokes_rr = -1;
  constexpr int stokes_xx = -5;
  write_axis(file, 1, "", 0, 1);
  write_axis(file, 2, "COMPLEX", 1, 1);
  write_axis(file, 3, "STOKES", layout.circular_feeds ? stokes_rr : stokes_xx, -1);
  write_axis(file, 4, "FREQ", layout.stored_frequencies_hz().front(), layout.stored_step_hz());
  write_axis(file, 5, "IF", 1, 1);
  write_axis(file, 6, "RA", layout.centre.ra_rad / degree_rad, 1);
  write_axis(file, 7, "DEC", layout.centre.dec_rad / degree_rad, 1);
  for (int i = 1; i <= std::ssize(parameter_names); ++i) {
    file.write_text(fmt::format("PTYPE{}", i), parameter_names[i - 1]);
    file.write_number(fmt::format("PSCAL{}", i), 1);
    file.write_number(fmt::format("PZERO{}", i),
                      i == split_parameters ? reference_mjd(layout) + julian_date_of_mjd_0 : 0);
  }
  file.write_text("OBJECT", layout.field);
  file.write_text("TELESCOP", layout.array.name);
  file.write_text("INSTRUME", layout.array.name);
  file.write_text("DATE-OBS", iso_date(layout.time_s(0)));
  file.write_text("BUNIT", "JY");
  file.write_text("RADESYS", layout.centre.frame);
  file.write_number("EQUINOX", 2000);
  file.write_text("SPECSYS", "TOPOCENT");
  if (layout.rest_hz > 0) file.write_number("RESTFREQ", layout.rest_hz);
  file.write_number("OBSRA", layout.centre.ra_rad / degree_rad);
  file.write_number("OBSDEC", layout.centre.dec_rad / degree_rad);
  file.write_text("ORIGIN", layout.origin);
  file.write_history("AIPS   SORT ORDER = 'TB'");
}

void append_group(std::vector<float>& groups, const TrackLayout& layout, const TrackRows& rows,
                  std::size_t row) {
  const Uvw& uvw = rows.uvw_m[row];
  const std::array<double, split_parameters> precise{
      uvw.u / light_speed_m_s, uvw.v / light_speed_m_s, uvw.w / light_speed_m_s,
      (rows.time_s[row] - reference_mjd(layout) * day_s) / day_s};
  const std::size_t start = groups.size();
  for (const double value : precise) groups.push_back(static_cast<float>(value));
  for (int i = 0; i < split_parameters; ++i) {
    groups.push_back(static_cast<float>(precise[i] - groups[start + i]));
  }
  const int first = rows.antenna1[row] + 1;
  const int second = rows.antenna2[row] + 1;
  const bool short_code = layout.array.antennas.size() <= max_antennas_in_short_code;
  groups.push_back(
      static_cast<float>(short_code ? 256 * first + second : 2048 * first + second + 65536));
  groups.push_back(static_cast<float>(layout.interval_s));

  // The cross hands follow the parallel ones here.
  constexpr std::array order_of_four{0, 3, 1, 2};
  const std::size_t count = static_cast<std::size_t>(layout.band.channels) * layout.correlations;
  for (std::size_t cell = row * count; cell < (row + 1) * count; cell += layout.correlations) {
    for (int i = 0; i < layout.correlations; ++i) {
      const std::size_t index = cell + (layout.correlations == 4 ? order_of_four[i] : i);
      groups.push_back(rows.value[index].real());
      groups.push_back(rows.value[index].imag());
      groups.push_back(rows.flagged[row] ? -rows.weight[index] : rows.weight[index]);
    }
  }
}

void write_groups(FitsWriter& file, const TrackLayout& layout, const RowSupplier& next_rows) {
  std::vector<float> groups;
  long written = 0;
  while (const auto rows = next_rows()) {
    groups.clear();
    for (std::size_t row = 0; row < rows->size(); ++row) append_group(groups, layout, *rows, row);
    // cfitsio lets a run of parameters overflow into the data and the groups that follow.
    int status = 0;
    fits_write_grppar_flt(file.get(), written + 1, 1, std::ssize(groups), groups.data(), &status);
    file.check(status);
    written += static_cast<long>(rows->size());
  }
}

struct TableColumn {
  std::string name;
  std::string form;
  std::string unit;
  std::vector<double> numbers;  ///< Of all rows; or else:
  std::vector<std::string> texts;
};

void write_table(FitsWriter& file, const char* name, std::vector<TableColumn> columns) {
  std::vector<char*> names;
  std::vector<char*> forms;
  std::vector<char*> units;
  for (TableColumn& column : columns) {
    names.push_back(column.name.data());
    forms.push_back(column.form.data());
    units.push_back(column.unit.data());
  }
  int status = 0;
  fits_create_tbl(file.get(), BINARY_TBL, 0, static_cast<int>(columns.size()), names.data(),
                  forms.data(), units.data(), name, &status);
  int number = 0;
  for (TableColumn& column : columns) {
    ++number;
    if (!column.numbers.empty()) {
      fits_write_col_dbl(file.get(), number, 1, 1, std::ssize(column.numbers),
                         column.numbers.data(), &status);
    }
    for (int row = 0; row < std::ssize(column.texts); ++row) {
      char* text = column.texts[row].data();
      fits_write_col_str(file.get(), number, row + 1, 1, 1, &text, &status);
    }
  }
  file.check(status);
  file.write_integer("EXTVER", 1);
  file.write_integer("NO_IF", 1);
}

void write_frequency_table(FitsWriter& file, const TrackLayout& layout) {
  write_table(file, "AIPS FQ",
              {{"FRQSEL", "1J", "", {1}},
               {"IF FREQ", "1D", "HZ", {0}},
               {"CH WIDTH", "1D", "HZ", {layout.stored_step_hz()}},
               {"TOTAL BANDWIDTH", "1E", "HZ", {layout.band.width_hz}},
               {"SIDEBAND", "1J", "", {layout.descending ? -1.0 : 1.0}}});
}

void write_antenna_table(FitsWriter& file, const TrackLayout& layout) {
  std::vector<std::string> names;
  std::vector<double> positions;
  std::vector<double> numbers;
  std::vector<double> diameters;
  std::size_t name_length = 8;
  for (const Antenna& antenna : layout.array.antennas) {
    names.push_back(antenna.name);
    name_length = std::max(name_length, antenna.name.size());
    positions.insert(positions.end(), antenna.position_m.begin(), antenna.position_m.end());
    diameters.push_back(antenna.diameter_m);
    numbers.push_back(static_cast<double>(names.size()));
  }
  const auto all = [&](double value) { return std::vector(names.size(), value); };
  const auto feeds = [&](const char* linear, const char* circular) {
    return std::vector<std::string>(names.size(), layout.circular_feeds ? circular : linear);
  };
  write_table(file, "AIPS AN",
              {{"ANNAME", fmt::format("{}A", name_length), "", {}, names},
               {"STABXYZ", "3D", "METERS", positions},
               {"ORBPARM", "0D"},
               {"NOSTA", "1J", "", numbers},
               {"MNTSTA", "1J", "", all(0)},
               {"STAXOF", "1E", "METERS", all(0)},
               {"DIAMETER", "1E", "METERS", diameters},
               {"POLTYA", "1A", "", {}, feeds("X", "R")},
               {"POLAA", "1E", "DEGREES", all(0)},
               {"POLCALA", "0E"},
               {"POLTYB", "1A", "", {}, feeds("Y", "L")},
               {"POLAB", "1E", "DEGREES", all(layout.circular_feeds ? 0 : 90)},
               {"POLCALB", "0E"}});
  // An array centre of zero makes the positions geocentric.
  for (const char* key : {"ARRAYX", "ARRAYY", "ARRAYZ", "POLARX", "POLARY", "UT1UTC", "DATUTC"}) {
    file.write_number(key, 0);
  }
  file.write_number("GSTIA0", sidereal_time_rad(reference_mjd(layout) * day_s) / degree_rad);
  file.write_number("DEGPDY", 360 * earth_turns_per_day);
  file.write_number("FREQ", layout.stored_frequencies_hz().front());
  file.write_text("RDATE", iso_date(layout.time_s(0)));
  file.write_text("TIMSYS", "UTC");
  file.write_text("ARRNAM", layout.array.name);
  file.write_text("XYZHAND", "RIGHT");
  file.write_text("FRAME", "ITRF");
  file.write_integer("NUMORB", 0);
  file.write_integer("NOPCAL", 0);
  file.write_integer("FREQID", 1);
}

}  // namespace

void write_uvfits(const std::filesystem::path& path, const TrackLayout& layout,
                  const RowSupplier& next_rows) {
  if (layout.array.antennas.size() > max_baseline_antennas) {
    throw UsageError(fmt::format("UVFITS holds at most {} antennas, and {} has {}; use --format ms",
                                 max_baseline_antennas, layout.array.name,
                                 layout.array.antennas.size()));
  }
  FitsWriter file(path);
  write_header(file, layout);
  write_groups(file, layout, next_rows);
  write_frequency_table(file, layout);
  write_antenna_table(file, layout);
  file.commit();
}

}  // namespace uvsplat
