#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "engine/samples/samples.hpp"

namespace uvsplat {

/// The steps of time and frequency within which samples share a beam. They count from fixed
/// origins, so that imaging and prediction agree whatever each selects.
struct BeamSteps {
  double time_s = 0;
  double frequency_share = 0;

  std::int64_t of_time(double at_s) const {
    return std::llround(std::floor(std::clamp(at_s / time_s, -1e18, 1e18)));
  }
  std::int64_t of_frequency(double hz) const {
    return std::llround(std::log(hz) / frequency_share);
  }
  /// These, doubled until the samples' times × their frequencies take at most so many steps.
  BeamSteps widened(const SampleSet& samples, double max_steps) const;
};

}  // namespace uvsplat
