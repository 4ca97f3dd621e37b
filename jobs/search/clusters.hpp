#pragma once

#include <deque>

#include "jobs/search/detection.hpp"
#include "jobs/search/integration.hpp"
#include "jobs/search/search_band.hpp"

namespace uvsplat::search {

/// Keeps one detection of each burst. A burst shows in every trial whose track crosses its own, and
/// at its sidelobes, so a detection goes if a stronger one can account for it.
class Clusters {
 public:
  /// Tracks that are more than `horizon` steps apart never cross. The steady sky is fitted to
  /// `steady_steps`.
  Clusters(const Ring& ring, const SearchBand& band, int horizon, int steady_steps, double min_snr)
      : ring_(ring),
        band_(band),
        horizon_(horizon),
        steady_steps_(steady_steps),
        min_snr_(min_snr) {}

  /// Ignores one below the least signal-to-noise ratio.
  void add(const Detection& detection);
  /// The leaders that no trial from this step on can outdo. Each is given once.
  std::vector<Detection> settle(Step next);

 private:
  bool cross(const Detection& a, const Detection& b) const;
  bool accounts_for(const Detection& strong, const Detection& weak) const;
  bool near_start(const Detection& detection) const;
  bool is_ghost_of(const Detection& strong, const Detection& weak) const;
  bool leads(std::size_t index) const;

  const Ring& ring_;
  const SearchBand& band_;
  int horizon_;
  int steady_steps_;
  double min_snr_;
  std::deque<Detection> recent_;
  std::size_t settled_ = 0;  ///< The first of those.
};

}  // namespace uvsplat::search
