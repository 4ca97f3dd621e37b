#include "engine/formats/fits/planes_in_band.hpp"

#include <algorithm>

#include "engine/core/same_channel.hpp"
#include "engine/spectral/doppler.hpp"

namespace uvsplat {

std::vector<FitsPlane> planes_in_frame_of(const FitsPlanes& file, const Observation& observation) {
  std::vector<FitsPlane> planes = file.planes;
  if (file.spectral_frame.empty() || observation.spectral_frame.empty()) return planes;
  const double factor = doppler_factor({observation.phase_centre}, file.spectral_frame,
                                       observation.spectral_frame, observation.start_time_s);
  for (FitsPlane& plane : planes) {
    if (plane.frequency_hz) *plane.frequency_hz *= factor;
    plane.band = plane.band.times(factor);
  }
  return planes;
}

std::vector<PlaneShare> planes_in_band(const std::vector<FitsPlane>& planes, Product product,
                                       ChannelEdges band) {
  std::vector<PlaneShare> found;
  for (const FitsPlane& plane : planes) {
    const double shared = shared_hz(plane.band, band);
    if (plane.product == product &&
        shared >= 2 * channel_tolerance * std::min(plane.band.width_hz(), band.width_hz()))
      found.push_back({&plane, band.width_hz() > 0 ? shared / band.width_hz() : 1});
  }
  return found;
}

}  // namespace uvsplat
