#include "engine/formats/fits/fits_spectral_axis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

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

bool fits(const LinearAxis& axis, Planes planes) {
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const SpectralPlane& plane = planes[i];
    const double max_error_hz =
        plane.blank ? plane.band.width_hz() / 2
                    : channel_tolerance * std::min(plane.band.width_hz(), std::abs(axis.step_hz));
    // Channels without a width are still allowed their rounding.
    if (std::abs(axis.at(i) - plane.frequency_hz) > std::max(max_error_hz, 1e-14 * axis.at(i)))
      return false;
  }
  return true;
}

LinearAxis through_middles(Planes planes) {
  const double first_hz = planes.front().band.middle_hz();
  if (planes.size() == 1) return {first_hz, std::max(planes.front().band.width_hz(), 1.0)};
  return {first_hz,
          (planes.back().band.middle_hz() - first_hz) / static_cast<double>(planes.size() - 1)};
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

/// Returns false, and writes nothing, unless the planes lie at even steps of the velocity.
bool write_optical_axis(FitsWriter& file, Planes planes, VelocityScale line) {
  const auto velocity_of = [&](const SpectralPlane& plane) {
    return std::midpoint(line.velocity_m_s(plane.band.low_hz),
                         line.velocity_m_s(plane.band.high_hz));
  };
  const double first = velocity_of(planes.front());
  const double step = (velocity_of(planes.back()) - first) / static_cast<double>(planes.size() - 1);
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const double error =
        line.velocity_m_s(planes[i].frequency_hz) - first - step * static_cast<double>(i);
    if (std::abs(error) > channel_tolerance * std::abs(step)) return false;
  }
  file.write_text("CTYPE3", "VOPT");
  file.write_number("CRVAL3", first);
  file.write_number("CDELT3", step);
  file.write_text("CUNIT3", "m/s");
  return true;
}

}  // namespace

bool write_spectral_axis(FitsWriter& file, std::span<SpectralPlane> planes, VelocityScale line) {
  if (line.optical && planes.size() > 1 && write_optical_axis(file, planes, line)) return false;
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
