#pragma once

#include <span>
#include <vector>

#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// Each place and scale once, with one flux: the sum of the magnitudes of the planes' totals, over
/// their number.
std::vector<ScaleComponent> merged_places(std::span<const ScaleComponent> components);
/// A point component for each pixel that is not zero.
std::vector<ScaleComponent> places_in(const HostImage& model);

/// The pixels near the places: within some beams for each factor of ten by which a flux passes
/// `min_jy`, or fewer where that would take in much of the image. Their values are 1.
std::vector<PixelValue> surroundings(std::span<const ScaleComponent> places, double min_jy,
                                     const ImageGeometry& geometry, double beam_pixels);

}  // namespace uvsplat
