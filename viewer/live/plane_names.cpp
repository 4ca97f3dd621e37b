#include "viewer/live/plane_names.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/units.hpp"
#include "engine/plot/captions.hpp"

namespace uvsplat::live {
namespace {

std::string name_plane(PlaneId id, const ImagingOptions& imaging, const Observation& part) {
  const PlaneOptions& options = imaging.planes;
  std::string band;
  if (options.nterms > 1) band = id.term == alpha_term ? "alpha" : fmt::format("tt{}", id.term);
  if (options.channels_out > 1)
    band = id.channel == mfs_channel ? "MFS" : fmt::format("channel {}", id.channel);
  return join_captions(
      {std::string(name_of(imaging.data.selection.products[id.product])), band,
       format_frequency(part.centre_frequency_hz),
       options.intervals_out == 1
           ? ""
           : fmt::format("interval {}, from {:.19}", id.interval, iso_time(part.start_time_s))});
}

}  // namespace

PlaneList list_planes(const ImagingOptions& imaging,
                      const std::function<Observation(PlaneId)>& observation_of) {
  const PlaneOptions& options = imaging.planes;
  PlaneList planes;
  const auto add = [&](PlaneId id) {
    planes.push_back({id, name_plane(id, imaging, observation_of(id))});
  };
  for (std::size_t product = 0; product < imaging.data.selection.products.size(); ++product) {
    for (int interval = 0; interval < options.intervals_out; ++interval) {
      if (options.channels_out > 1) add({interval, mfs_channel, product});
      for (int channel = 0; channel < options.channels_out; ++channel) {
        for (int term = 0; term < options.nterms; ++term) add({interval, channel, product, term});
      }
      if (options.nterms > 1) add({interval, 0, product, alpha_term});
    }
  }
  return planes;
}

PlaneList list_planes(std::span<const FitsPlane> cube) {
  PlaneList planes;
  for (const FitsPlane& plane : cube) {
    planes.push_back(
        {{.channel = static_cast<int>(plane.index)},
         join_captions({std::string(name_of(plane.product)), fmt::format("plane {}", plane.index),
                        plane.frequency_hz ? format_frequency(*plane.frequency_hz) : ""})});
  }
  return planes;
}

PlaneId nearest_plane(const PlaneList& planes, PlaneId wanted) {
  return std::ranges::min_element(
             planes, {},
             [&](const NamedPlane& plane) {
               const PlaneId& id = plane.id;
               return std::tuple(id.product != wanted.product, id.interval != wanted.interval,
                                 id.channel != wanted.channel, id.term != wanted.term);
             })
      ->id;
}

}  // namespace uvsplat::live
