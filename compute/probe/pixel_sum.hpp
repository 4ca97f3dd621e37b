#pragma once

#include <span>

#include "engine/samples/samples.hpp"

namespace uvsplat::probe {

struct PixelDirection {
  double l = 0;
  double m = 0;
  double n_minus_1 = 0;
};

/// Adds weight · Re[value · exp(−2πi (ul + vm + w(n−1)))] / total_weight, over a chunk's samples,
/// to the sum of each direction. `values` are laid out as the chunk's own. The terms are floats.
void add_pixel_sums(const SampleChunk& chunk, const Complex* values, double total_weight,
                    std::span<const PixelDirection> directions, std::span<double> sums);

}  // namespace uvsplat::probe
