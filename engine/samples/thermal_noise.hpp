#pragma once

#include <optional>

#include "engine/samples/samples.hpp"

namespace uvsplat {

/// How some weighted samples differ from their neighbours in frequency or in time.
struct Scatter {
  double squared_weight = 0;         ///< Of all samples.
  double paired_squared_weight = 0;  ///< Of those with a neighbour.
  double squared_difference = 0;     ///< Times the squared weight.

  Scatter& operator+=(const Scatter& other);
  /// The noise that they put in an image, given the sum of their weights. Fringes that move between
  /// neighbours make it too high, never too low. There is none if too few samples have a neighbour.
  std::optional<double> noise_jy(double weight) const;
};

Scatter measure_scatter(const SampleSet& samples);

}  // namespace uvsplat
