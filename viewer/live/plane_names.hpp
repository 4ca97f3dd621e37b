#pragma once

#include "viewer/live/open_data.hpp"

namespace uvsplat::live {

/// The spectral index comes after the Taylor terms, as if it were this one.
inline constexpr int alpha_term = max_taylor_terms;

struct NamedPlane {
  PlaneId id;
  std::string name;     ///< Such as "Q · channel 2 · 1.42 GHz".
  std::string caption;  ///< For a figure, such as "Q · 35.0 km/s".
  Product product = Product::i;
  std::size_t place_in_file = 0;  ///< Of a FITS cube.
};

using PlaneList = std::vector<NamedPlane>;

/// By product, interval, channel and term, with the mean of the channels before them.
PlaneList list_planes(const ImagingOptions& imaging,
                      const std::function<Observation(PlaneId)>& observation_of);
/// Each product's planes count as channels, in the file's order.
PlaneList list_planes(const FitsPlanes& cube);

/// That plane if it is listed, and otherwise the first that is most like it.
PlaneId nearest_plane(const PlaneList& planes, PlaneId wanted);

}  // namespace uvsplat::live
