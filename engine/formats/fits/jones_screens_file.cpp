#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_file.hpp"
#include "engine/formats/fits/fits_wcs.hpp"
#include "engine/formats/fits/sky_regrid.hpp"
#include "engine/sky/jones_screens.hpp"

namespace uvsplat {
namespace {

constexpr std::string_view wanted_axes =
    "give the axes RA, DEC, ANTENNA, FREQ and TIME for TEC, with MATRIX after DEC for gains";

using Shape = std::vector<long long>;

Shape read_shape(const FitsReader& file) {
  Shape shape(static_cast<std::size_t>(file.number("NAXIS").value_or(0)));
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const double length = file.number(fmt::format("NAXIS{}", i + 1)).value_or(0);
    if (length < 1 || length > std::numeric_limits<int>::max()) shape.clear();
    if (shape.empty()) break;
    shape[i] = static_cast<long long>(length);
  }
  if (shape.size() < 2) reject_input(file.path(), fmt::format("holds no screens; {}", wanted_axes));
  return shape;
}

void check_order(const FitsReader& file, const FitsWcs& wcs, const Shape& shape) {
  std::vector<std::string_view> wanted{"ANTENNA", "FREQ", "TIME"};
  if (shape.size() > 2 + wanted.size()) wanted.insert(wanted.begin(), "MATRIX");
  bool matches = shape.size() == 2 + wanted.size();
  std::string found;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    matches = matches && (axis < 2 || wcs.type(axis).starts_with(wanted[axis - 2]));
    found += fmt::format("{}'{}'", found.empty() ? "" : ", ", wcs.type(axis));
  }
  if (!matches) reject_input(file.path(), fmt::format("its axes are {}; {}", found, wanted_axes));
}

void read_sky(const FitsReader& file, const FitsWcs& wcs, const SkyDirection& centre,
              ScreenLayout& layout) {
  const std::optional<SkyMap> stored = wcs.sky();
  if (!stored || !file.number("CRVAL1") || !file.number("CRVAL2")) {
    reject_input(file.path(),
                 "has no place on the sky; make its first two axes RA---SIN and DEC--SIN, with "
                 "CRVAL and CDELT");
  }
  const SkyMap sky = stored->in_frame_of(centre);
  const Orientation order = sky.upright_order(layout.width, layout.height);
  layout.direction = sky.reference();
  layout.reference_x = sky.reference_pixel().x;
  layout.reference_y = sky.reference_pixel().y;
  layout.step_l = order.flip_x ? sky.scale_rad() : -sky.scale_rad();
  layout.step_m = order.flip_y ? -sky.scale_rad() : sky.scale_rad();
  constexpr double tolerance_pixels = 1e-7;
  const SkyMap upright = sky.reordered(order);
  const UprightGrid grid = own_grid(upright, {order.width, order.height, sky.scale_rad()});
  if (order.transposed || std::min(order.width, order.height) == 1 ||
      misfit_pixels(upright, grid) > tolerance_pixels) {
    layout.pixel_at = [sky](const SkyDirection& direction) { return sky.pixel_at(direction); };
  }
}

/// `unit` is "Hz" or "s".
ScreenAxis read_steps(const FitsReader& file, const FitsWcs& wcs, int axis, int length,
                      const std::string& unit) {
  const auto card = [&](std::string_view key) {
    return file.number(fmt::format(fmt::runtime(key), axis + 1));
  };
  const bool tabulated = wcs.type(axis).ends_with("-TAB");
  const double stated_step =
      card("CD{0}_{0}").value_or(card("CDELT{}").value_or(0) * card("PC{0}_{0}").value_or(1));
  const bool stated = card("CRVAL{}") && stated_step != 0;
  // Writers give an axis of one pixel a step of one when they mean nothing by it.
  if (length == 1 && (tabulated || !stated || stated_step == 1)) return {};
  if (!stated && !tabulated) {
    reject_input(file.path(), fmt::format("its {} axis has no coordinates; give it CRVAL and CDELT",
                                          wcs.type(axis)));
  }
  std::vector<double> pixels(std::max(length, 2));
  std::iota(pixels.begin(), pixels.end(), 0);
  const std::vector<double> values = wcs.values(axis, pixels, unit);
  const double step = (values.back() - values.front()) / pixels.back();
  for (std::size_t i = 0; i < values.size(); ++i) {
    constexpr double tolerance_steps = 1e-3;
    if (std::abs((values[i] - values[0]) / step - pixels[i]) <= tolerance_steps) continue;
    reject_input(file.path(),
                 fmt::format("its {} axis is uneven; resample it at equal steps", wcs.type(axis)));
  }
  return {values.front(), step, length};
}

std::vector<float> read_values(const FitsReader& file, const Shape& shape) {
  double count = 1;
  for (const long long length : shape) count *= static_cast<double>(length);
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
  FitsReader file(path);
  const Shape shape = read_shape(file);
  const FitsWcs wcs(file, shape);
  check_order(file, wcs, shape);
  const auto length = [&](int axis) { return static_cast<int>(shape[axis]); };
  const int time = static_cast<int>(shape.size()) - 1;
  ScreenLayout layout{.path = path, .width = length(0), .height = length(1)};
  layout.antennas = length(time - 2);
  layout.frequencies = read_steps(file, wcs, time - 1, length(time - 1), "Hz");
  layout.times = read_steps(file, wcs, time, length(time), "s");
  layout.times.first += file.number("MJDREF").value_or(0) * day_s;
  read_sky(file, wcs, centre, layout);
  if (wcs.type(2).starts_with("MATRIX")) {
    layout.parts = length(2);
    if (layout.parts != 4 && layout.parts != 8) {
      reject_input(path, fmt::format("its MATRIX axis has {} pixels; give 4 for the real and "
                                     "imaginary parts of a diagonal, or 8 for a whole matrix",
                                     layout.parts));
    }
  } else if (layout.frequencies.count == 1) {
    layout.frequencies = {};
  }
  return {std::move(layout), read_values(file, shape), centre, circular_feeds};
}

}  // namespace uvsplat
