#pragma once

#include <cstdint>

#include "engine/sky/simulator/simulate.hpp"
#include "engine/sky/simulator/sky.hpp"
#include "engine/sky/simulator/writers.hpp"

namespace uvsplat {

class JonesScreens;

/// A validated observation. Its rows run through the baselines (0, 1), (0, 2), … of each time step.
/// The middle of its track is the field's transit.
struct Simulation : TrackLayout {
  Sky sky;
  std::vector<Burst> bursts;
  double noise_jy = 0;
  GainErrors gain_errors;
  std::uint64_t seed = 0;
  std::shared_ptr<const JonesScreens> screens;  ///< Null for none.

  std::uint64_t baselines() const {
    return array.antennas.size() * (array.antennas.size() - 1) / 2;
  }
  /// Of one correlation: the inverse of its variance, or 1 without noise.
  float weight() const { return noise_jy > 0 ? static_cast<float>(1 / (noise_jy * noise_jy)) : 1; }
  Observation observation() const;
};

/// Throws a UsageError if the output would replace the sky or the array.
void check_not_an_input(const std::filesystem::path& path, const SimulationOptions& options);

/// Fills the options from their preset, checks them, and loads the array and the sky.
Simulation plan_simulation(const SimulationOptions& options, const RunContext& context);

}  // namespace uvsplat
