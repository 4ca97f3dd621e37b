#pragma once

#include <span>

#include "engine/core/host_image.hpp"
#include "engine/core/polygon.hpp"

// Points and Gaussians, added to an image at any place between its pixels.

namespace uvsplat {

struct PaintedSource {
  Point place;  ///< In pixels from 0.
  double flux_jy = 0;
  Beam shape;  ///< Zero for a point.
};

/// Adds each convolved with the beam, in Jy/beam.
void paint_restored(std::span<const PaintedSource> sources, const Beam& beam, HostImage& image);

/// Adds each in Jy/pixel, so that the pixels have its visibilities. One that is too narrow to be
/// sampled is spread by a sinc in a Hann window of so many pixels.
void paint_band_limited(std::span<const PaintedSource> sources, int window, HostImage& image);

}  // namespace uvsplat
