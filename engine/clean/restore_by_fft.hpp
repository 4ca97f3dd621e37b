#pragma once

#include "engine/clean/beam_shape.hpp"
#include "engine/core/host_image.hpp"

namespace uvsplat {

/// Beams are cut off where their exponent passes this: at 1e-8, below a float's precision.
inline constexpr double beam_cutoff_exponent = 18.42;

/// Adds the model, convolved with the beam, to the image. Rows are transformed, and only the few
/// frequencies that a broad beam passes are convolved down the columns, so the time hardly depends
/// on the beam's size or on the number of components.
void restore_by_fft(const HostImage& model, const BeamShape& beam, HostImage& image);

/// Its time, in units of adding one pixel of one beam to an image.
double cost_of_restoring_by_fft(const ImageGeometry& geometry, const BeamShape& beam);

}  // namespace uvsplat
