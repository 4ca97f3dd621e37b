#pragma once

#include <optional>

#include "jobs/search/detection.hpp"
#include "jobs/search/trials.hpp"
#include "jobs/search/uv_points.hpp"

namespace uvsplat::search {

/// Dedisperses the ring along each trial, and finds the peak of its image.
class TrialSearch {
 public:
  /// All of these must outlive it.
  TrialSearch(const Ring& ring, const SearchBand& band, const Trials& trials,
              const SearchGrid& grid, TrialImager& imager)
      : ring_(ring), band_(band), trials_(trials), grid_(grid), imager_(imager) {}

  /// The peak of each trial that starts at this step and has data.
  std::vector<Detection> search(Step step);
  /// Of the last search that had data.
  const std::optional<UvPoints>& points() const { return points_; }
  std::uint64_t images() const { return images_; }

 private:
  void place_points(std::span<const Baseline> baselines);
  double weight_of(Step step, const Trial& trial) const;
  void dedisperse(Step step, const Trial& trial, std::span<Complex> values) const;
  double pixels() const;

  const Ring& ring_;
  const SearchBand& band_;
  const Trials& trials_;
  const SearchGrid& grid_;
  TrialImager& imager_;
  std::optional<UvPoints> points_;
  double sidelobe_power_ = 0;  ///< The mean square of a PSF whose peak is 1.
  std::uint64_t images_ = 0;
};

}  // namespace uvsplat::search
