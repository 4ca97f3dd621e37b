#pragma once

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// The intensity below which a spectral index means little: 5 times the rms of its residual.
double faintest_with_index(const HostImage& residual);

/// The ratio of the first two Taylor terms. It is NaN where the intensity's magnitude is not above
/// `faintest_jy`.
HostImage spectral_index(const HostImage& intensity, const HostImage& slope, double faintest_jy);

}  // namespace uvsplat
