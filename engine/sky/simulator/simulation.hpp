#pragma once

#include <cstdint>

#include "engine/sky/simulator/array.hpp"
#include "engine/sky/simulator/direct_sum.hpp"
#include "engine/sky/simulator/simulate.hpp"
#include "engine/sky/simulator/sky.hpp"

namespace uvsplat {

class JonesScreens;

/// A validated observation. Its rows run through the baselines (0, 1), (0, 2), … of each time step.
struct Simulation {
  Array array;
  Sky sky;
  std::vector<Burst> bursts;
  SkyDirection centre;
  Band band;
  double transit_s = 0;  ///< Modified Julian Date in seconds, of the middle of the track.
  double interval_s = 0;
  int times = 0;
  double noise_jy = 0;
  std::uint64_t seed = 0;
  bool circular_feeds = false;
  int correlations = 2;  ///< The parallel hands, or those and the cross hands.
  std::shared_ptr<const JonesScreens> screens;  ///< Null for none.

  std::uint64_t baselines() const {
    return array.antennas.size() * (array.antennas.size() - 1) / 2;
  }
  std::uint64_t rows() const { return baselines() * times; }
  double since_transit_s(int step) const { return (step - (times - 1) / 2.0) * interval_s; }
  double time_s(int step) const { return transit_s + since_transit_s(step); }
  /// Of one correlation: the inverse of its variance, or 1 without noise.
  float weight() const { return noise_jy > 0 ? static_cast<float>(1 / (noise_jy * noise_jy)) : 1; }
  Observation observation() const;
};

/// Throws a UsageError if the output would replace the sky or the array.
void check_not_an_input(const std::filesystem::path& path, const SimulationOptions& options);

/// Fills the options from their preset, checks them, and loads the array and the sky.
Simulation plan_simulation(const SimulationOptions& options, const RunContext& context);

}  // namespace uvsplat
