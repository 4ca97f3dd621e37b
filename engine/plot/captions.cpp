#include "engine/plot/captions.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/plot/sexagesimal.hpp"
#include "engine/plot/ticks.hpp"

namespace uvsplat {
namespace {

std::string date_of(double mjd_s) {
  constexpr int mjd_of_1970 = 40587;
  const double mjd = mjd_s / 86400;
  const bool known = mjd > 0 && mjd < 1e6;
  if (!known) return {};
  const std::chrono::year_month_day date{
      std::chrono::sys_days{std::chrono::days{static_cast<int>(mjd) - mjd_of_1970}}};
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::string frame_name(const SkyDirection& centre) {
  if (centre.equinox && centre.frame == "FK5") return fmt::format("J{:g}", *centre.equinox);
  if (centre.equinox && centre.frame == "FK4") return fmt::format("B{:g}", *centre.equinox);
  return printable(centre.frame);
}

}  // namespace

std::string join_captions(std::initializer_list<std::string> parts) {
  std::string line;
  for (const std::string& part : parts) {
    if (!part.empty()) line += (line.empty() ? "" : "  ·  ") + part;
  }
  return line;
}

std::string observation_caption(const Observation& observation) {
  const double frequency = observation.centre_frequency_hz;
  return join_captions({printable(trimmed(observation.telescope)),
                        frequency > 0 ? format_frequency(frequency) : "",
                        date_of(observation.start_time_s)});
}

std::string centre_caption(const SkyDirection& centre, double scale_rad) {
  const int decimals =
      static_cast<int>(std::clamp(std::ceil(-std::log10(scale_rad / arcsec_rad)), 0.0, 6.0));
  const std::string frame = frame_name(centre);
  return fmt::format("Centre {}  {}{}", format_right_ascension(centre.ra_rad, decimals + 1),
                     format_declination(centre.dec_rad, decimals),
                     frame.empty() ? "" : " (" + frame + ")");
}

std::string beam_caption(const Beam& beam) {
  const DisplayUnit unit = angle_unit_for(beam.major_rad);
  return fmt::format("Beam {:.3g} × {:.3g} {} at {}°", beam.major_rad / unit.size,
                     beam.minor_rad / unit.size, unit.name,
                     tick_label(std::round(beam.position_angle_rad / degree_rad)));
}

}  // namespace uvsplat
