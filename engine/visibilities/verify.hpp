#pragma once

#include "engine/core/host_image.hpp"
#include "engine/core/run_context.hpp"
#include "engine/core/samples.hpp"

namespace uvsplat {

struct Verification {
  int pixels = 0;
  double error = 0;  ///< The relative L2 error of the whole image, as those pixels estimate it.
};

/// Compares a dirty image with the direct Fourier sum of its weighted samples, at its peak, its
/// corners and seeded random pixels.
Verification verify_dirty_image(const HostImage& dirty, const SampleSet& samples,
                                const RunContext& context);

}  // namespace uvsplat
