#pragma once

#include <vector>

#include "engine/formats/fits/fits_planes.hpp"

namespace uvsplat {

/// A file's planes, with their frequencies in the spectral frame of an observation. A frame that
/// moves with the Earth is taken at the Earth's centre, at the observation's start.
std::vector<FitsPlane> planes_in_frame_of(const FitsPlanes& file, const Observation& observation);

struct PlaneShare {
  const FitsPlane* plane = nullptr;
  double share = 0;  ///< Of the band.
};

/// The planes of a product that overlap a band by more than rounding would.
std::vector<PlaneShare> planes_in_band(const std::vector<FitsPlane>& planes, Product product,
                                       ChannelEdges band);

}  // namespace uvsplat
