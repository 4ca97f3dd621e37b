#include "engine/formats/datasets/casa_frames.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <erfa.h>
#include <erfam.h>

#include "engine/core/calendar.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

enum class Dating { none, julian_equinox, besselian_equinox, apparent };

struct CasaFrame {
  std::string_view name;
  std::string_view frame;
  std::optional<double> equinox;
  Dating dating = Dating::none;
};

// JNAT differs from J2000 by the Sun's bending of light, and TOPO from APP by the diurnal
// aberration, which is 0.3″ at most.
constexpr auto casa_frames =
    std::to_array<CasaFrame>({{"", "FK5", 2000},
                              {"j2000", "FK5", 2000},
                              {"jnat", "FK5", 2000},
                              {"icrs", "ICRS", {}},
                              {"b1950", "FK4", 1950},
                              {"b1950_vla", "FK4", 1950},
                              {"galactic", "GALACTIC", {}},
                              {"supergal", "SUPERGALACTIC", {}},
                              {"ecliptic", "ECLIPTIC", 2000},
                              {"app", "GAPPT", {}, Dating::apparent},
                              {"topo", "GAPPT", {}, Dating::apparent},
                              {"jmean", "FK5", {}, Dating::julian_equinox},
                              {"jtrue", "FK5-TRUE", {}, Dating::julian_equinox},
                              {"bmean", "FK4", {}, Dating::besselian_equinox},
                              {"btrue", "FK4-TRUE", {}, Dating::besselian_equinox},
                              {"mecliptic", "ECLIPTIC", {}, Dating::julian_equinox},
                              {"tecliptic", "ECLIPTIC-TRUE", {}, Dating::julian_equinox}});

/// By ERFA's numbers for the planets, with the Sun at 0 and the Moon in the Earth's place.
constexpr auto bodies = std::to_array<std::string_view>(
    {"sun", "mercury", "venus", "moon", "mars", "jupiter", "saturn", "uranus", "neptune"});

const CasaFrame* find_frame(std::string_view name) {
  const auto* found = std::ranges::find(casa_frames, lower_case(name), &CasaFrame::name);
  return found == casa_frames.end() ? nullptr : found;
}

// NOLINTBEGIN(modernize-avoid-c-arrays): ERFA's vectors are such.
SkyDirection body_direction(int number, double mjd) {
  double body[2][3] = {};
  double seen[3] = {};
  if (bodies[number] == "moon") {
    eraMoon98(ERFA_DJM0, mjd, body);
    eraCp(body[0], seen);
  } else {
    double earth[2][3];
    double barycentric[2][3];
    eraEpv00(ERFA_DJM0, mjd, earth, barycentric);
    if (number > 0) eraPlan94(ERFA_DJM0, mjd, number, body);
    eraPmp(body[0], earth[0], seen);
    eraPpsp(seen, -eraPm(seen) / ERFA_DC, body[1], seen);  // Where it was as the light left.
  }
  SkyDirection direction;
  eraC2s(seen, &direction.ra_rad, &direction.dec_rad);
  direction.ra_rad = eraAnp(direction.ra_rad);
  return direction;
}
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

std::optional<SkyDirection> casa_direction(double longitude_rad, double latitude_rad,
                                           std::string_view frame, double time_s) {
  const CasaFrame* known = find_frame(frame);
  if (known == nullptr || (known->dating != Dating::none && iso_date(time_s).empty())) return {};
  SkyDirection direction{longitude_rad, latitude_rad, std::string(known->frame), known->equinox};
  if (known->dating == Dating::apparent) direction.date_s = time_s;
  if (known->dating == Dating::julian_equinox)
    direction.equinox = eraEpj(ERFA_DJM0, time_s / day_s);
  if (known->dating == Dating::besselian_equinox)
    direction.equinox = eraEpb(ERFA_DJM0, time_s / day_s);
  return direction;
}

bool is_frame_of_date(std::string_view frame) {
  const CasaFrame* known = find_frame(frame);
  return known != nullptr && known->dating != Dating::none;
}

Track planet_track(std::string_view frame) {
  const auto* found = std::ranges::find(bodies, lower_case(frame));
  if (found == bodies.end()) return {};
  return [number = static_cast<int>(found - bodies.begin())](
             double time_s) -> std::optional<SkyDirection> {
    if (iso_date(time_s).empty()) return {};
    return body_direction(number, terrestrial_mjd(time_s));
  };
}

SkyDirection shifted(const SkyDirection& direction, double east_rad, double north_rad) {
  SkyDirection result = direction;
  const double towards_meridian = std::cos(east_rad) * std::cos(direction.dec_rad + north_rad);
  const double towards_pole = std::cos(east_rad) * std::sin(direction.dec_rad + north_rad);
  result.ra_rad = eraAnp(direction.ra_rad + std::atan2(std::sin(east_rad), towards_meridian));
  result.dec_rad = std::atan2(towards_pole, std::hypot(std::sin(east_rad), towards_meridian));
  return result;
}

}  // namespace uvsplat
