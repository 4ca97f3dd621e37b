#pragma once

#include <optional>

#include "engine/core/samples.hpp"

namespace uvsplat {

/// The noise that these weighted samples put in an image, judged by how each differs from its
/// neighbour in frequency or in time. Fringes that move between neighbours make it too high, never
/// too low. There is none if too few samples have a neighbour.
std::optional<double> estimate_thermal_noise_jy(const SampleSet& samples);

}  // namespace uvsplat
