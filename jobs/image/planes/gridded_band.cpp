#include "jobs/image/planes/gridded_band.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace uvsplat {

GriddedBand gridded_band(const std::map<double, double>& weight_at_hz) {
  std::vector<GriddedBand> channels;
  channels.reserve(weight_at_hz.size());
  for (const auto& [hz, weight] : weight_at_hz) channels.push_back({weight, hz, hz, hz});
  return gridded_band(channels);
}

GriddedBand gridded_band(std::span<const GriddedBand> parts) {
  GriddedBand all;
  double moment = 0;
  for (const GriddedBand& part : parts) {
    if (part.weight == 0) continue;
    if (all.weight == 0) all = {0, part.mean_hz, part.lowest_hz, part.highest_hz};
    all.weight += part.weight;
    all.samples += part.samples;
    all.effective_samples += part.effective_samples;
    all.data_weight += part.data_weight;
    moment += part.weight * (part.mean_hz - all.mean_hz);
    all.lowest_hz = std::min(all.lowest_hz, part.lowest_hz);
    all.highest_hz = std::max(all.highest_hz, part.highest_hz);
  }
  // Rounding hides the order in which the weights were summed.
  constexpr double steps_per_hz = 1024;
  if (all.weight > 0) all.mean_hz += std::round(moment / all.weight * steps_per_hz) / steps_per_hz;
  return all;
}

}  // namespace uvsplat
