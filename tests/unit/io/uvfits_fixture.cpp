#include "tests/unit/io/uvfits_fixture.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>
#include <zlib.h>

#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_file.hpp"
#include "tests/support/files.hpp"

namespace uvsplat::test {
namespace {

// Integers are stored scaled and shifted so that even unsigned bytes hold them.
constexpr double value_scale = 0.5;
constexpr double value_zero = -60;

struct Axis {
  int length = 1;
  double value = 1;
  double pixel = 1;
  double step = 1;
};

struct Parameter {
  double stored = 0;
  double scale = 1;
  double zero = 0;
};

Axis axis_named(const std::string& name, const UvfitsStyle& style) {
  if (name == "COMPLEX") return {style.complex_length};
  if (name == "STOKES") {
    return {static_cast<int>(style.correlations.size()), 1.0 * style.first_stokes, 1,
            1.0 * style.stokes_step};
  }
  if (name == "FREQ") return {style.channels, uvfits_reference_hz, 2, uvfits_header_step_hz};
  if (name == "RA") return {1, style.ra_deg};
  if (name == "DEC") return {1, style.dec_deg};
  return {static_cast<int>(style.tunings.front().offset_hz.size())};
}

Parameter parameter_of(const UvfitsStyle& style, std::size_t index, const RecordedRow& row) {
  const std::string& name = style.parameters[index];
  const bool split = std::ranges::count(style.parameters, name) > 1;
  const bool second = index > 0 && style.parameters[index - 1] == name;
  if (name == "DATE") {
    return {second ? (row.time_s - first_time_s) / 10 : 1, second ? 10 / 86400.0 : 0.5,
            second ? 0.0 : 2460000};
  }
  if (name == "ANTENNA1") return {row.antenna1 + 1.0};
  if (name == "ANTENNA2") return {row.antenna2 + 1.0};
  if (name == "FREQSEL") return {row.setup + 1.0};
  if (name == "SOURCE") return {style.sources.empty() ? 1.0 : style.sources[row.field].id};
  if (name == "BASELINE") {
    if (std::ranges::count(style.parameters, "ANTENNA1") > 0) return {257};
    if (row.antenna2 >= 255) return {2048.0 * (row.antenna1 + 1) + row.antenna2 + 1 + 65536};
    return {256 * (row.antenna1 + 1) + row.antenna2 + 1 + (style.bitpix < 0 ? 0.02 : 0)};
  }
  const double tens = (name[0] == 'U'   ? row.uvw_m.u
                       : name[0] == 'V' ? row.uvw_m.v
                                        : row.uvw_m.w) /
                      10;
  const double scale = 10 / light_speed_m_s;
  if (second) return {tens - std::floor(tens / 8) * 8, scale};
  return {100 + (split ? std::floor(tens / 8) * 8 : tens), scale, -100 * scale};
}

std::vector<double> array_of(const RecordedRow& row, const UvfitsStyle& style) {
  std::vector<double> array(row.value.size() * style.complex_length);
  for (std::size_t i = 0; i < array.size(); ++i) {
    std::map<std::string, std::size_t> at;
    std::size_t rest = i;
    for (const std::string& name : style.axes) {
      const int length = axis_named(name, style).length;
      at[name.empty() ? "IF" : name] = rest % length;
      rest /= length;
    }
    const std::size_t cell =
        (at["IF"] * style.channels + at["FREQ"]) * style.correlations.size() + at["STOKES"];
    const float weight =
        row.flag[cell] ? -row.weight[cell] * static_cast<float>(cell % 2) : row.weight[cell];
    const float number = at["COMPLEX"] == 0   ? row.value[cell].real()
                         : at["COMPLEX"] == 1 ? row.value[cell].imag()
                                              : weight;
    array[i] = (number - value_zero) / value_scale;
  }
  return array;
}

void write_header(FitsWriter& file, const UvfitsStyle& style, std::size_t groups) {
  std::vector<long> shape{0};
  for (const std::string& name : style.axes) shape.push_back(axis_named(name, style).length);
  int status = 0;
  file.check(fits_write_grphdr(file.get(), 1, style.bitpix, shape.size(), shape.data(),
                               style.parameters.size(), groups, 1, &status));
  for (std::size_t i = 0; i < style.axes.size(); ++i) {
    if (style.axes[i].empty()) continue;
    const Axis axis = axis_named(style.axes[i], style);
    file.write_text(fmt::format("CTYPE{}", i + 2), style.axes[i]);
    file.write_number(fmt::format("CRVAL{}", i + 2), axis.value);
    file.write_number(fmt::format("CRPIX{}", i + 2), axis.pixel);
    file.write_number(fmt::format("CDELT{}", i + 2), axis.step);
  }
  for (std::size_t i = 0; i < style.parameters.size(); ++i) {
    file.write_text(fmt::format("PTYPE{}", i + 1), style.parameters[i]);
    file.write_number(fmt::format("PSCAL{}", i + 1), parameter_of(style, i, {}).scale);
    file.write_number(fmt::format("PZERO{}", i + 1), parameter_of(style, i, {}).zero);
  }
  file.write_number("BSCALE", value_scale);
  file.write_number("BZERO", value_zero);
  file.write_text("TELESCOP", "TEST");
  file.write_text("OBJECT", "Target");
  for (const std::string& card : style.cards) fits_write_record(file.get(), card.c_str(), &status);
  fits_set_hdustruc(file.get(), &status);
  file.check(fits_set_bscale(file.get(), 1, 0, &status));
}

struct Cell {
  std::string column;
  std::vector<double> numbers;
  std::string text;
};

void write_table(FitsWriter& file, const char* name, std::vector<std::vector<Cell>> rows) {
  int status = 0;
  fits_create_tbl(file.get(), BINARY_TBL, 0, 0, nullptr, nullptr, nullptr, name, &status);
  int column = 0;
  for (Cell& cell : rows.front()) {
    std::string form = cell.numbers.empty() ? "16A" : fmt::format("{}D", cell.numbers.size());
    fits_insert_col(file.get(), ++column, cell.column.data(), form.data(), &status);
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    column = 0;
    for (Cell& cell : rows[row]) {
      char* text = cell.text.data();
      if (cell.numbers.empty()) {
        fits_write_col_str(file.get(), ++column, row + 1, 1, 1, &text, &status);
      } else {
        fits_write_col_dbl(file.get(), ++column, row + 1, 1, cell.numbers.size(),
                           cell.numbers.data(), &status);
      }
    }
  }
  file.check(status);
}

void write_tables(FitsWriter& file, const UvfitsStyle& style) {
  std::vector<std::vector<Cell>> rows;
  // Last first, so that an id is not a row number.
  for (std::size_t i = style.tunings.size(); i-- > 0;) {
    const FqRow& tuning = style.tunings[i];
    std::vector<double> sidebands = tuning.step_hz;
    for (double& sideband : sidebands) sideband = sideband < 0 ? -1 : 1;
    rows.push_back({{"FRQSEL", {i + 1.0}},
                    {"IF FREQ", tuning.offset_hz},
                    {"CH WIDTH", tuning.step_hz},
                    {"SIDEBAND", sidebands}});
  }
  if (style.fq_table) write_table(file, "AIPS FQ", rows);
  rows.clear();
  for (const SuRow& source : style.sources) {
    rows.push_back({{"ID. NO.", {1.0 * source.id}},
                    {"SOURCE", {}, source.name},
                    {"RAEPO", {source.ra_deg}},
                    {"DECEPO", {source.dec_deg}},
                    {"EPOCH", {source.epoch}},
                    {"FREQOFF", source.offset_hz}});
  }
  if (!rows.empty()) write_table(file, "AIPS SU", rows);
  write_table(file, "AIPS AN", {{{"ANNAME", {}, "BR"}}, {{"ANNAME", {}, "FD"}}});
}

}  // namespace

Recording record_uvfits(const UvfitsStyle& style, int times, int antennas) {
  std::vector<RecordedSetup> setups;
  for (const FqRow& tuning : style.tunings) {
    RecordedSetup setup{.correlations = style.correlations};
    for (std::size_t window = 0; window < tuning.offset_hz.size(); ++window) {
      for (int i = 1; i <= style.channels; ++i) {
        setup.frequency_hz.push_back(uvfits_reference_hz + tuning.offset_hz[window] +
                                     (i - 2) * tuning.step_hz[window]);
      }
    }
    setups.push_back(std::move(setup));
  }
  return record(setups, times, antennas);
}

std::filesystem::path write_uvfits(const std::filesystem::path& path, const Recording& recording,
                                   const UvfitsStyle& style) {
  FitsWriter file(path);
  write_header(file, style, recording.rows.size());
  int status = 0;
  long group = 0;
  for (const RecordedRow& row : recording.rows) {
    std::vector<double> parameters(style.parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i)
      parameters[i] = parameter_of(style, i, row).stored;
    std::vector<double> array = array_of(row, style);
    fits_write_grppar_dbl(file.get(), ++group, 1, parameters.size(), parameters.data(), &status);
    file.check(fits_write_img_dbl(file.get(), group, 1, array.size(), array.data(), &status));
  }
  write_tables(file, style);
  file.commit();
  return path;
}

std::filesystem::path gzip_file(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  std::filesystem::path packed = path.string() + ".gz";
  gzFile file = gzopen(packed.c_str(), "wb");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
  return packed;
}

}  // namespace uvsplat::test
