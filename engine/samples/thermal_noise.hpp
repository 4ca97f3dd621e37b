#pragma once

#include <optional>

#include "engine/ops/values.hpp"

namespace uvsplat {

/// How some weighted samples differ from their neighbours. Smoothing ties a channel's noise to that
/// of the next few, so these are the differences of runs of channels.
struct Scatter {
  struct Differences {
    double squared_weight = 0;  ///< Of the runs that have such a neighbour.
    double squares = 0;         ///< Times the squared weight.
  };

  double weight = 0;
  double squared_weight = 0;  ///< Of all runs.
  Differences in_time;
  Differences in_frequency;
  double squared_channel_weight = 0;
  Differences between_channels;

  Scatter& operator+=(const Scatter& other);
  /// The noise that they put in an image. Fringes that move between neighbours make it too high,
  /// so give residuals where there are any. There is none if too few runs have a neighbour.
  std::optional<double> noise_jy() const;
};

/// Of the data, or of other values at the same samples.
Scatter measure_scatter(const SampleSet& samples, const HostValues<float>& values = {});

}  // namespace uvsplat
