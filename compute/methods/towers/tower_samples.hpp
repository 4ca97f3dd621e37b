#pragma once

#include "compute/methods/towers/tower_layout.hpp"
#include "engine/ops/values.hpp"

namespace uvsplat::cpu {

inline constexpr int tower_cell_floats = 2 * tower_slots;

/// The planes of one pass over a tower, as [v][u][slot][real, imaginary].
struct TowerCells {
  /// Makes room for a tower. The numbers stay as they are, and any new ones are zeros.
  void fit(const TowerShape& shape) {
    // Whole vectors are moved, and an odd number of cache lines keeps rows out of each other's way.
    pitch = (shape.cells.u.size() + 4) / 4 * 4 + 2;
    const std::size_t count = pitch * shape.cells.v.size();
    if (floats.size() < count * tower_cell_floats) floats.assign(count * tower_cell_floats, 0.0F);
  }
  float* at(std::size_t u, std::size_t v) { return &floats[(v * pitch + u) * tower_cell_floats]; }

  std::size_t pitch = 0;  ///< In cells.
  BulkVector<float> floats;
  /// How many kernels have started in each cell since it last spilled.
  std::vector<std::uint16_t> hits;
  /// A float sum loses digits as it grows, so a crowded cell sends its sums here. Often empty.
  std::vector<double> spilled;
};

/// What stays the same for every tower.
struct TowerInputs {
  const TowerPlan& plan;
  const SampleSet& samples;
  std::vector<BulkVector<double>> inverse_wavelengths;  ///< Of each chunk.
  std::vector<float> kernel_coefficients;               ///< As in Polynomials.
  /// Weights are multiplied by it twice, since a float may not hold its square.
  float root_weight_scale = 0;
  HostValues<float> values;
  std::shared_ptr<HostArray<float>> prediction;
};

/// Adds the tower's weighted values to the planes of one pass.
void spread_samples(const TowerInputs& inputs, const Tower& tower, int pass, TowerCells& cells);
/// Adds the conjugate of what those planes hold at each sample to the prediction.
void gather_samples(const TowerInputs& inputs, const Tower& tower, int pass, TowerCells& cells);

}  // namespace uvsplat::cpu
