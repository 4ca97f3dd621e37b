#include <random>

#include "viewer/live/open_data.hpp"

namespace uvsplat::live {

NumberedSamples subset_of(const NumberedSamples& all, double share) {
  NumberedSamples subset{{{.origin = all.data.origin, .observation = all.data.observation}}};
  // A fixed stride could keep to a few baselines, since they recur at a fixed stride too.
  std::mt19937 random;
  const double bar = share * std::mt19937::max();
  for (std::size_t c = 0; c < all.data.samples.size(); ++c) {
    const SampleChunk& chunk = all.data.samples[c];
    SampleChunk part{.frequency_hz = chunk.frequency_hz};
    std::vector<int> steps;
    const auto width = static_cast<std::ptrdiff_t>(chunk.channels());
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      if (static_cast<double>(random()) > bar) continue;
      steps.push_back(all.steps[c][row]);
      part.uvw_m.push_back(chunk.uvw_m[row]);
      part.time_s.push_back(chunk.time_s[row]);
      part.antenna1.push_back(chunk.antenna1[row]);
      part.antenna2.push_back(chunk.antenna2[row]);
      const Complex* values = &chunk.value[row * width];
      const float* weights = &chunk.weight[row * width];
      part.value.insert(part.value.end(), values, values + width);
      part.weight.insert(part.weight.end(), weights, weights + width);
    }
    if (steps.empty()) continue;
    subset.data.samples.push_back(std::move(part));
    subset.steps.push_back(std::move(steps));
    subset.channels.push_back(all.channels[c]);
  }
  subset.data.extent = measure_extent(subset.data.samples);
  subset.data.counts.kept = subset.data.extent.count;
  return subset;
}

}  // namespace uvsplat::live
