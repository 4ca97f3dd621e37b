#pragma once

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// Whether some Gaussian that is several beams wide stands well above the noise of a residual, and
/// would take several times as much from χ² as the best point would.
bool has_extended_emission(const HostImage& residual, const HostImage& psf, double beam_pixels,
                           double noise_jy);

}  // namespace uvsplat
