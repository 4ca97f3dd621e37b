#include "engine/core/frames.hpp"

#include <cmath>
#include <string_view>

#include <erfa.h>
#include <erfam.h>
#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): ERFA's vectors and matrices are such.
namespace uvsplat {
namespace {

using Step = FrameConversion::Step;

/// The ways from a base frame to another, and back.
struct Link {
  Step out;
  Step back;
};

Link operator+(const Link& first, const Link& second) {
  return {[=](double& longitude, double& latitude) {
            first.out(longitude, latitude);
            second.out(longitude, latitude);
          },
          [=](double& longitude, double& latitude) {
            second.back(longitude, latitude);
            first.back(longitude, latitude);
          }};
}

struct Rotation {
  double matrix[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

  void operator()(double& longitude, double& latitude) {
    double vector[3];
    eraS2c(longitude, latitude, vector);
    eraRxp(matrix, vector, vector);
    eraC2s(vector, &longitude, &latitude);
  }

  Link link() const {
    Rotation inverse = *this;
    eraTr(inverse.matrix, inverse.matrix);
    return {*this, inverse};
  }
};

Link precession(double equinox) {
  Rotation bias;
  Rotation alone;
  Rotation both;
  eraBp06(ERFA_DJ00, (equinox - 2000) * ERFA_DJY, bias.matrix, alone.matrix, both.matrix);
  return alone.link();
}

/// From B1950, by Newcomb's angles as the Explanatory Supplement (1992) gives them. ERFA has none.
Link fk4_precession(double equinox) {
  const double t = (equinox - 1950) / 100;
  Rotation rotation;
  eraRz(-t * (2304.9516 + t * (0.3022 + t * 0.0180)) * arcsec_rad, rotation.matrix);
  eraRy(t * (2004.2583 - t * (0.4269 + t * 0.0418)) * arcsec_rad, rotation.matrix);
  eraRz(-t * (2304.9516 + t * (1.0951 + t * 0.0183)) * arcsec_rad, rotation.matrix);
  return rotation.link();
}

/// FK4 turns slowly against distant sources, so a position in it belongs to an epoch.
Link b1950(double epoch) {
  return {[=](double& ra, double& dec) {
            double motion[2];
            eraFk54z(ra, dec, epoch, &ra, &dec, motion, motion + 1);
          },
          [=](double& ra, double& dec) { eraFk45z(ra, dec, epoch, &ra, &dec); }};
}

/// Takes out the part of the aberration that FK4 positions include.
Link without_e_terms() {
  const auto add = [](double sign) {
    return [=](double& ra, double& dec) {
      double terms[3] = {-1.62557e-6, -0.31919e-6, -0.13843e-6};
      double vector[3];
      eraS2c(ra, dec, vector);
      eraPpsp(vector, sign, terms, vector);
      eraC2s(vector, &ra, &dec);
    };
  };
  return {add(-1), add(1)};
}

Link nutation(double equinox, bool of_ecliptic) {
  const double days = (equinox - 2000) * ERFA_DJY;
  Rotation rotation;
  if (of_ecliptic) {
    double longitude = 0;
    double obliquity = 0;
    eraNut06a(ERFA_DJ00, days, &longitude, &obliquity);
    eraRz(-longitude, rotation.matrix);
  } else {
    eraNum06a(ERFA_DJ00, days, rotation.matrix);
  }
  return rotation.link();
}

Link apparent(double date_s) {
  if (iso_date(date_s).empty()) {
    throw InputError(
        "apparent coordinates mean nothing without their date; add DATE-OBS to the file, or give "
        "them in J2000");
  }
  eraASTROM earth;
  double origins = 0;
  eraApci13(ERFA_DJM0, terrestrial_mjd(date_s), &earth, &origins);
  return {[=](double& ra, double& dec) mutable {
            eraAtciqz(ra, dec, &earth, &ra, &dec);
            ra -= origins;
          },
          [=](double& ra, double& dec) mutable { eraAticq(ra + origins, dec, &earth, &ra, &dec); }};
}

Link galactic() {
  return {[](double& ra, double& dec) { eraIcrs2g(ra, dec, &ra, &dec); },
          [](double& l, double& b) { eraG2icrs(l, b, &l, &b); }};
}

/// Its pole is at the galactic longitude 47.37° and latitude 6.32°.
Link supergalactic() {
  Rotation rotation;
  eraRz(47.37 * degree_rad, rotation.matrix);
  eraRy((90 - 6.32) * degree_rad, rotation.matrix);
  eraRz(pi / 2, rotation.matrix);
  return galactic() + rotation.link();
}

Link ecliptic(double equinox) {
  Rotation rotation;
  eraEcm06(ERFA_DJ00, (equinox - 2000) * ERFA_DJY, rotation.matrix);
  return rotation.link();
}

Link link_from_icrs(const SkyDirection& direction) {
  const std::string_view frame = direction.frame;
  const double equinox = direction.equinox.value_or(frame.starts_with("FK4") ? 1950 : 2000);
  const double epoch = direction.date_s > 0 ? eraEpb(ERFA_DJM0, direction.date_s / day_s) : equinox;
  if (frame == "ICRS") return Rotation().link();
  if (frame == "FK5") return precession(equinox);
  if (frame == "FK5-TRUE") return precession(equinox) + nutation(equinox, false);
  if (frame == "FK4") return b1950(epoch) + fk4_precession(equinox);
  if (frame == "FK4-TRUE") return b1950(epoch) + fk4_precession(equinox) + nutation(equinox, false);
  if (frame == "FK4-NO-E") return b1950(epoch) + without_e_terms() + fk4_precession(equinox);
  if (frame == "GAPPT") return apparent(direction.date_s);
  if (frame == "GALACTIC") return galactic();
  if (frame == "SUPERGALACTIC") return supergalactic();
  if (frame == "ECLIPTIC") return ecliptic(equinox);
  if (frame == "ECLIPTIC-TRUE") return ecliptic(equinox) + nutation(equinox, true);
  throw InputError(
      fmt::format("the frame {} is not known; give the coordinates in J2000", printable(frame)));
}

}  // namespace

FrameConversion::FrameConversion(const SkyDirection& from, const SkyDirection& to) : to_(to) {
  if (same_frame(from, to)) return;
  into_icrs_ = link_from_icrs(from).back;
  out_of_icrs_ = link_from_icrs(to).out;
}

SkyDirection FrameConversion::operator()(const SkyDirection& direction) const {
  SkyDirection result = to_;
  result.ra_rad = direction.ra_rad;
  result.dec_rad = direction.dec_rad;
  if (!into_icrs_) return result;
  into_icrs_(result.ra_rad, result.dec_rad);
  out_of_icrs_(result.ra_rad, result.dec_rad);
  result.ra_rad = eraAnp(result.ra_rad);
  return result;
}

double FrameConversion::north_rad(const SkyDirection& direction) const {
  if (!into_icrs_) return 0;
  constexpr double step_rad = 1e-5;
  const auto [east, north, along] =
      cosines_of((*this)(direction_at(0, step_rad, direction)), (*this)(direction));
  return std::atan2(east, north);
}

SkyDirection in_frame_of(const SkyDirection& direction, const SkyDirection& other) {
  return FrameConversion(direction, other)(direction);
}

SkyDirection in_j2000(const SkyDirection& direction) {
  return in_frame_of(direction, {});
}

bool is_equatorial(const SkyDirection& direction) {
  const std::string_view frame = direction.frame;
  return frame == "ICRS" || frame == "FK5" || frame == "FK4" || frame == "FK4-NO-E" ||
         frame == "GAPPT";
}

}  // namespace uvsplat
// NOLINTEND(modernize-avoid-c-arrays)
