#pragma once

#include <optional>

#include "compute/search/search_grid.hpp"
#include "engine/core/polygon.hpp"
#include "jobs/search/integration.hpp"
#include "jobs/search/search_band.hpp"

namespace uvsplat::search {

/// Where a snapshot's samples lie on the grid. Channels of a baseline that lie within a fraction of
/// a cell are summed into one point.
class UvPoints {
 public:
  UvPoints(std::span<const Baseline> baselines, const SearchBand& band, const SearchGrid& grid);

  /// Whether the Earth has turned so little since that the points still serve.
  bool suit(std::span<const Baseline> baselines) const;
  const std::vector<GridPoint>& points() const { return points_; }
  /// For each baseline, its point; or points().size() if it is beyond the grid.
  std::span<const std::uint32_t> points_in(int channel) const {
    return std::span(point_of_).subspan(channel * baselines_.size(), baselines_.size());
  }
  /// Of the samples.
  double fraction_on_grid() const { return fraction_on_grid_; }
  /// The rms phase, at the middle of the image's edge, that the array's relief leaves out.
  double w_error_rad() const { return w_error_rad_; }
  /// The l and m of what an image shows at this place, since the w-term of a flat array only warps
  /// it. None beyond the horizon.
  std::optional<Point> on_sky(Point imaged) const;

 private:
  void fit_plane(const SearchGrid& grid, double per_metre);

  std::vector<Baseline> baselines_;
  double max_drift_m_;
  std::vector<GridPoint> points_;
  std::vector<std::uint32_t> point_of_;  ///< [channel × baselines + baseline]
  double fraction_on_grid_ = 0;
  Point w_slope_;  ///< Along u and v.
  double w_error_rad_ = 0;
};

}  // namespace uvsplat::search
