#pragma once

#include "engine/core/host_image.hpp"
#include "engine/spectral/common_beam.hpp"

namespace uvsplat {

/// The image convolved with a Gaussian whose integral is `factor`, and which may be narrower than a
/// pixel. The image is finite, and zero beyond its edges.
HostImage smoothed(const HostImage& image, const Covariance& gaussian, double factor = 1);

}  // namespace uvsplat
