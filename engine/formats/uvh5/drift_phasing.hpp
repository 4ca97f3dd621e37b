#pragma once

#include "engine/core/celestial.hpp"
#include "engine/core/geometry.hpp"
#include "engine/formats/uvh5/uvh5_header.hpp"

namespace uvsplat {

/// The axes of a row's baseline in a drift scan.
struct DriftRow {
  double time_s = 0;
  double sidereal_rad = 0;  ///< Local and apparent.
  double ra_rad = 0;        ///< Of the w axis, as the site sees it.
  double dec_rad = 0;
  double v_axis_rad = 0;  ///< The position angle of the v axis.

  bool operator==(const DriftRow&) const = default;
};

/// Turns the baselines of a drift scan towards one direction among the stars.
class DriftPhasing {
 public:
  /// The direction is where this row's w axis points. Its time must be a date.
  DriftPhasing(const GeodeticSite& site, const DriftRow& row);

  /// In ICRS.
  const SkyDirection& centre() const { return centre_; }
  /// With w towards the centre, and v towards the north of ICRS.
  Uvw turned(const DriftRow& row, const Uvw& baseline);

 private:
  GeodeticSite site_;
  SkyDirection centre_;
  // Rows of one time share these.
  std::optional<DriftRow> last_row_;
  std::optional<Rephasing> to_centre_;
  double north_rad_ = 0;
};

}  // namespace uvsplat
