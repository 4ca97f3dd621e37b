#include "engine/sky/telescopes/beam_steps.hpp"

#include <set>

namespace uvsplat {

BeamSteps BeamSteps::widened(const SampleSet& samples, double max_steps) const {
  std::set<double> times_s;
  std::set<double> frequencies_hz;
  for (const SampleChunk& chunk : samples) {
    frequencies_hz.insert(chunk.frequency_hz.begin(), chunk.frequency_hz.end());
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      if (row == 0 || chunk.time_s[row] != chunk.time_s[row - 1]) times_s.insert(chunk.time_s[row]);
    }
  }
  for (BeamSteps steps = *this;;) {
    std::set<std::int64_t> in_time;
    std::set<std::int64_t> in_frequency;
    for (const double at_s : times_s) in_time.insert(steps.of_time(at_s));
    for (const double hz : frequencies_hz) in_frequency.insert(steps.of_frequency(hz));
    // Two steps always do, as values on both sides of an origin never share one.
    if (static_cast<double>(in_time.size() * in_frequency.size()) <= std::max(max_steps, 2.0))
      return steps;
    // An aperture array's beam changes about as much in ten minutes as in 1 % of frequency.
    const bool time_is_finer = steps.time_s / 600 < steps.frequency_share / 0.01;
    const bool widens_time = in_frequency.size() == 1 || (time_is_finer && in_time.size() > 1);
    (widens_time ? steps.time_s : steps.frequency_share) *= 2;
  }
}

}  // namespace uvsplat
