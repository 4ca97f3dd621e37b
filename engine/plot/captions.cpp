#include "engine/plot/captions.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/plot/sexagesimal.hpp"
#include "engine/plot/ticks.hpp"

namespace uvsplat {
namespace {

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
                        iso_date(observation.start_time_s)});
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
