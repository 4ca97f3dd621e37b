#include "engine/formats/uvh5/drift_phasing.hpp"

#include <cmath>
#include <complex>

#include "engine/core/calendar.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

SkyDirection apparent_frame(const DriftRow& row) {
  return {row.ra_rad, row.dec_rad, "GAPPT", {}, row.time_s};
}

/// The site's own motion draws the stars to the east, by up to 0.32″. `sign` −1 undoes that.
SkyDirection with_diurnal_aberration(const SkyDirection& direction, const GeodeticSite& site,
                                     double sidereal_rad, int sign) {
  const auto [x, y, z] = site.position_m();
  const double speed =
      sign * 2 * pi * earth_turns_per_day / day_s * std::hypot(x, y) / light_speed_m_s;
  const DirectionCosines east = cosines_of({sidereal_rad + pi / 2, 0}, direction);
  return direction_at(speed * east.l, speed * east.m, direction);
}

}  // namespace

DriftPhasing::DriftPhasing(const GeodeticSite& site, const DriftRow& row)
    : site_(site),
      centre_(in_frame_of(with_diurnal_aberration(apparent_frame(row), site, row.sidereal_rad, -1),
                          {.frame = "ICRS", .equinox = {}})) {}

Uvw DriftPhasing::turned(const DriftRow& row, const Uvw& baseline) {
  if (row != last_row_) {
    if (iso_date(row.time_s).empty()) return {NAN, NAN, NAN};
    const SkyDirection from = apparent_frame(row);
    const FrameConversion to_date(centre_, from);
    to_centre_.emplace(from, with_diurnal_aberration(to_date(centre_), site_, row.sidereal_rad, 1),
                       row.v_axis_rad);
    north_rad_ = to_date.north_rad(centre_);
    last_row_ = row;
  }
  const auto [u, v, w] = to_centre_->turned(baseline);
  const std::complex<double> across = std::complex(u, v) * std::polar(1.0, north_rad_);
  return {across.real(), across.imag(), w};
}

}  // namespace uvsplat
