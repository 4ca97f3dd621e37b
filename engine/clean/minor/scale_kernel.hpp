#pragma once

#include <vector>

#include "engine/clean/minor/primitives.hpp"
#include "engine/ops/scale_profile.hpp"

namespace uvsplat::minor {

/// The profile on pixels of this size, with a sum of 1.
HostImage kernel_image(const ScaleProfile& profile, double scale_rad);

/// The spectrum of that image, cut off where it has fallen to about 1e-4.
RadialFilter kernel_spectrum(const ScaleProfile& profile);

/// The filter applied twice.
RadialFilter squared(RadialFilter filter);

/// The least full width at half maximum of the PSF's main lobe, in pixels.
double psf_width(Primitives& primitives, const Image& psf);

/// The scales that were asked for, or else those that suit the beam, in ascending order.
std::vector<double> choose_scales(const Multiscale& multiscale, double beam_pixels,
                                  const ImageGeometry& geometry);

/// The factor on a scale's peak: 1 for a point, and 1 / bias more for each octave.
double scale_bias(double scale, double bias, double beam_pixels);

}  // namespace uvsplat::minor
