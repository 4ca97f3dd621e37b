#pragma once

#include "engine/core/host_image.hpp"
#include "engine/core/polarisation.hpp"
#include "engine/sky/beam_patterns.hpp"
#include "engine/sky/jones_screens.hpp"

namespace uvsplat {

/// Multiplies each pixel by the mean of |Mueller|², for a product's own element, over its samples.
/// Each counts by its weight, times its squared pattern if there are `beams`. The mean comes from a
/// thousand samples on a coarse grid, and is good to about 1 %.
void multiply_by_screen_power(HostImage& image, const JonesScreens& screens,
                              const SampleSet& samples, Product product, const BeamPatterns* beams);

}  // namespace uvsplat
