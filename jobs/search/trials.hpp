#pragma once

#include <vector>

#include "jobs/search/integration.hpp"
#include "jobs/search/search_band.hpp"

namespace uvsplat::search {

/// A dispersed boxcar, which sums `width` integrations from each channel's delay on.
struct Trial {
  int dm_index = 0;
  int width = 1;
};

/// The DMs and widths to try.
class Trials {
 public:
  /// Widths double from 1 up to `max_width`. Throws UsageError if the sweep is absurdly long.
  Trials(const SearchBand& band, double min_dm, double max_dm, int max_width);

  const std::vector<double>& dms() const { return dms_; }
  int max_width() const { return max_width_; }
  /// In whole steps, for each channel.
  const std::vector<int>& delays(int dm_index) const { return delays_[dm_index]; }
  /// The largest delay, early or late.
  int reach() const { return delays_.back().front(); }
  /// A wide boxcar is tried at fewer steps and fewer DMs, since they tell it apart no better.
  std::vector<Trial> at(Step step) const;

 private:
  std::vector<double> dms_;
  std::vector<std::vector<int>> delays_;
  std::vector<double> smears_;  ///< In steps, for each DM.
  int max_width_;
};

/// The distance between trials at this DM. A burst halfway between two is smeared by as much as an
/// integration and a channel smear it anyway.
double dm_step(const SearchBand& band, double dm);

}  // namespace uvsplat::search
