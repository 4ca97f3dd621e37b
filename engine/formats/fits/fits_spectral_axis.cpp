#include "engine/formats/fits/fits_spectral_axis.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/same_channel.hpp"
#include "engine/formats/fits/fits_image_parts.hpp"

namespace uvsplat {
namespace {

using Planes = std::span<const SpectralPlane>;

constexpr const char* coordinate_table = "WCS-TAB";

struct LinearAxis {
  double first_hz = 0;
  double step_hz = 0;

  double at(std::size_t plane) const { return first_hz + step_hz * static_cast<double>(plane); }
};

double width_hz(const SpectralPlane& plane) {
  return plane.band.high_hz - plane.band.low_hz;
}

double middle_hz(const SpectralPlane& plane) {
  return plane.band.low_hz + width_hz(plane) / 2;
}

bool fits(const LinearAxis& axis, Planes planes) {
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const SpectralPlane& plane = planes[i];
    const double max_error_hz =
        plane.blank ? width_hz(plane) / 2
                    : channel_tolerance * std::min(width_hz(plane), std::abs(axis.step_hz));
    // Channels without a width are still allowed their rounding.
    if (std::abs(axis.at(i) - plane.frequency_hz) > std::max(max_error_hz, 1e-14 * axis.at(i)))
      return false;
  }
  return true;
}

LinearAxis through_middles(Planes planes) {
  const double first_hz = middle_hz(planes.front());
  if (planes.size() == 1) return {first_hz, std::max(width_hz(planes.front()), 1.0)};
  return {first_hz, (middle_hz(planes.back()) - first_hz) / static_cast<double>(planes.size() - 1)};
}

/// Through the outermost planes that have samples.
LinearAxis through_samples(Planes planes) {
  LinearAxis axis = through_middles(planes);
  std::size_t first = 0;
  std::size_t last = planes.size() - 1;
  while (first < last && planes[first].blank) ++first;
  while (first < last && planes[last].blank) --last;
  if (first < last) {
    axis.step_hz = (planes[last].frequency_hz - planes[first].frequency_hz) /
                   static_cast<double>(last - first);
  }
  axis.first_hz = planes[first].frequency_hz - axis.step_hz * static_cast<double>(first);
  return axis;
}

}  // namespace

bool write_spectral_axis(FitsWriter& file, std::span<SpectralPlane> planes) {
  // The middles come first, so that cubes of other weightings have the very same axis.
  for (const LinearAxis& axis : {through_middles(planes), through_samples(planes)}) {
    if (!fits(axis, planes)) continue;
    file.write_number("CRVAL3", axis.first_hz);
    file.write_number("CDELT3", axis.step_hz);
    for (std::size_t i = 0; i < planes.size(); ++i) {
      if (planes[i].blank) planes[i].frequency_hz = axis.at(i);
    }
    return false;
  }
  // Without an index vector, a -TAB axis counts the entries of its array of coordinates.
  file.write_text("CTYPE3", "FREQ-TAB");
  file.write_number("CRVAL3", 1);
  file.write_number("CDELT3", 1);
  file.write_text("PS3_0", coordinate_table);
  file.write_text("PS3_1", "FREQ");
  return true;
}

void write_spectral_tables(FitsWriter& file, Planes planes, bool tabulated) {
  std::vector<double> rows;
  std::vector<double> frequencies_hz;
  for (const auto& [hz, band, blank] : planes) {
    rows.insert(rows.end(), {hz, band.low_hz, band.high_hz});
    frequencies_hz.push_back(hz);
  }
  append_table(file, "CHANNELS", {{"FREQ", "Hz"}, {"FREQLO", "Hz"}, {"FREQHI", "Hz"}}, rows);
  if (!tabulated) return;
  append_table(file, coordinate_table, {{"FREQ", "Hz", 'D', planes.size()}}, frequencies_hz);
  file.write_text("TDIM1", fmt::format("(1,{})", planes.size()));
}

}  // namespace uvsplat
