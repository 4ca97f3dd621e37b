#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/effects/jones_screens.hpp"
#include "engine/io/fits_file.hpp"
#include "engine/io/fits_frames.hpp"

namespace uvsplat {
namespace {

constexpr std::string_view wanted_axes =
    "give the axes RA, DEC, ANTENNA, FREQ and TIME for TEC, with MATRIX after DEC for gains";

/// One axis of the primary HDU.
struct FileAxis {
  std::string type;  ///< In lower case, as is the unit.
  std::string unit;
  int length = 1;
  double reference = 0;  ///< The pixel, from 0, that has `value`.
  std::optional<double> value;
  double step = 0;
};

std::vector<FileAxis> read_axes(const FitsReader& file) {
  std::vector<FileAxis> axes(static_cast<std::size_t>(file.number("NAXIS").value_or(0)));
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto key = [&](std::string_view name) { return fmt::format("{}{}", name, i + 1); };
    const auto diagonal = [&](std::string_view matrix) {
      return file.number(fmt::format("{}_{}", key(matrix), i + 1));
    };
    const double length = file.number(key("NAXIS")).value_or(0);
    if (length < 1 || length > std::numeric_limits<int>::max())
      reject_input(file.path(), fmt::format("holds no screens; {}", wanted_axes));
    axes[i] = {.type = lower_case(file.text(key("CTYPE")).value_or("")),
               .unit = lower_case(file.text(key("CUNIT")).value_or("")),
               .length = static_cast<int>(length),
               .reference = file.number(key("CRPIX")).value_or(1) - 1,
               .value = file.number(key("CRVAL")),
               .step = diagonal("CD").value_or(file.number(key("CDELT")).value_or(0) *
                                               diagonal("PC").value_or(1))};
  }
  return axes;
}

void check_order(const FitsReader& file, const std::vector<FileAxis>& axes) {
  std::vector<std::string_view> wanted{"ra", "dec", "antenna", "freq", "time"};
  if (axes.size() > wanted.size()) wanted.insert(wanted.begin() + 2, "matrix");
  const auto matches = [](const FileAxis& axis, auto type) { return axis.type.starts_with(type); };
  if (std::ranges::equal(axes, wanted, matches)) return;
  std::string found;
  for (const FileAxis& axis : axes)
    found += fmt::format("{}'{}'", found.empty() ? "" : ", ", printable(axis.type));
  reject_input(file.path(),
               fmt::format("its axes are {}; {}", found.empty() ? "none" : found, wanted_axes));
}

void read_sky(const FitsReader& file, const FileAxis& x, const FileAxis& y, ScreenLayout& layout) {
  const bool turned = std::ranges::any_of(
      std::array{"CROTA2", "PC1_2", "PC2_1", "CD1_2", "CD2_1", "PV2_1", "PV2_2"},
      [&](const char* key) { return std::abs(file.number(key).value_or(0)) > 1e-12; });
  const auto in_degrees = [](const FileAxis& axis) {
    return axis.value && axis.step != 0 && (axis.unit.empty() || axis.unit.starts_with("deg"));
  };
  layout.gnomonic = x.type.ends_with("-tan");
  const bool known = layout.gnomonic || x.type.ends_with("-sin") || x.type == "ra";
  if (turned || !known || !in_degrees(x) || !in_degrees(y)) {
    reject_input(file.path(),
                 "its place on the sky is missing or unusual; give CRVAL and CDELT in degrees, in "
                 "the SIN or TAN projection, with north up");
  }
  layout.width = x.length;
  layout.height = y.length;
  layout.direction = read_frame(file).direction(x.value.value_or(0), y.value.value_or(0));
  layout.reference_x = x.reference;
  layout.reference_y = y.reference;
  layout.step_l = x.step * degree_rad;
  layout.step_m = y.step * degree_rad;
}

ScreenAxis read_steps(const FitsReader& file, const FileAxis& axis, std::string_view name) {
  const double unit = axis.unit == "ghz"   ? 1e9
                      : axis.unit == "mhz" ? 1e6
                      : axis.unit == "khz" ? 1e3
                      : axis.unit == "d"   ? 86400
                                           : 1;
  // Writers give an axis of one pixel a step of one when they mean nothing by it.
  if (axis.length == 1 && (!axis.value || axis.step == 0 || axis.step == 1)) return {};
  if (!axis.value || axis.step == 0) {
    reject_input(file.path(),
                 fmt::format("its {} axis has no coordinates; give it CRVAL and CDELT", name));
  }
  return {unit * (*axis.value - axis.reference * axis.step), unit * axis.step, axis.length};
}

std::vector<float> read_values(const FitsReader& file, const std::vector<FileAxis>& axes) {
  double count = 1;
  for (const FileAxis& axis : axes) count *= axis.length;
  if (count * sizeof(float) > static_cast<double>(host_memory_bytes()) / 2) {
    throw ResourceError(fmt::format(
        "{}: its screens take {}, over half of the memory; give them fewer pixels or times",
        file.path().string(), format_bytes(count * sizeof(float))));
  }
  std::vector<float> values(static_cast<std::size_t>(count));
  int status = 0;
  int any_blank = 0;
  fits_read_img_flt(file.get(), 0, 1, static_cast<LONGLONG>(count),
                    std::numeric_limits<float>::quiet_NaN(), values.data(), &any_blank, &status);
  file.check(status, "read its pixels");
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    reject_input(file.path(),
                 "has blank or infinite pixels; fill them in, with 0 for TEC or a unit matrix");
  }
  return values;
}

}  // namespace

JonesScreens read_jones_screens(const std::filesystem::path& path, const SkyDirection& centre,
                                bool circular_feeds) {
  const FitsReader file(path);
  const std::vector<FileAxis> axes = read_axes(file);
  check_order(file, axes);
  const std::size_t time = axes.size() - 1;
  ScreenLayout layout;
  layout.path = path;
  layout.antennas = axes[time - 2].length;
  layout.frequencies = read_steps(file, axes[time - 1], "FREQ");
  layout.times = read_steps(file, axes[time], "TIME");
  read_sky(file, axes[0], axes[1], layout);
  if (axes[2].type.starts_with("matrix")) {
    layout.parts = axes[2].length;
    if (layout.parts != 4 && layout.parts != 8) {
      reject_input(path, fmt::format("its MATRIX axis has {} pixels; give 4 for the real and "
                                     "imaginary parts of a diagonal, or 8 for a whole matrix",
                                     layout.parts));
    }
  } else if (layout.frequencies.count == 1) {
    layout.frequencies = {};
  }
  return {std::move(layout), read_values(file, axes), centre, circular_feeds};
}

}  // namespace uvsplat
