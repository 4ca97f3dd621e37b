#include "viewer/live/plane_names.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/units.hpp"
#include "engine/plot/captions.hpp"

namespace uvsplat::live {
namespace {

/// With the digits that tell a narrow channel from its neighbours.
std::string name_band(double hz, double width_hz, const VelocityScale& line) {
  if (line.rest_hz == 0)
    return width_hz < 2e-3 * hz ? format_line_frequency(hz) : format_frequency(hz);
  const double width_km_s = light_speed_m_s / 1e3 * width_hz / line.rest_hz;
  const int decimals =
      static_cast<int>(std::clamp(std::ceil(1 - std::log10(width_km_s)), 1.0, 6.0));
  return join_captions({fmt::format("{:.{}f} km/s", line.velocity_m_s(hz) / 1e3, decimals),
                        format_line_frequency(hz)});
}

std::string caption_plane(Product product, double hz, double width_hz, const VelocityScale& line) {
  const std::string band = hz > 0 ? name_band(hz, width_hz, line) : "";
  return join_captions({product == Product::i ? "" : std::string(name_of(product)),
                        line.rest_hz > 0 && hz > 0 ? band.substr(0, band.find("km/s") + 4) : band});
}

std::string name_plane(PlaneId id, const ImagingOptions& imaging, const Observation& part) {
  const PlaneOptions& options = imaging.planes;
  std::string band;
  if (options.nterms > 1) band = id.term == alpha_term ? "alpha" : fmt::format("tt{}", id.term);
  if (options.channels_out > 1)
    band = id.channel == mfs_channel ? "MFS" : fmt::format("channel {}", id.channel);
  return join_captions(
      {std::string(name_of(imaging.data.selection.products[id.product])), band,
       name_band(
           part.centre_frequency_hz, part.bandwidth_hz,
           options.channels_out > 1 && id.channel != mfs_channel ? part.line : VelocityScale()),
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
    planes.push_back(
        {id, name_plane(id, imaging, observation_of(id)),
         caption_plane(imaging.data.selection.products[id.product],
                       observation_of(id).centre_frequency_hz, observation_of(id).bandwidth_hz,
                       options.channels_out > 1 && id.channel != mfs_channel
                           ? observation_of(id).line
                           : VelocityScale()),
         imaging.data.selection.products[id.product]});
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

PlaneList list_planes(const FitsPlanes& cube) {
  PlaneList planes;
  std::map<Product, PlaneId> next;
  for (const FitsPlane& plane : cube.planes) {
    PlaneId& id = next.try_emplace(plane.product, PlaneId{.product = next.size()}).first->second;
    const std::string band =
        plane.frequency_hz ? name_band(*plane.frequency_hz, plane.band.width_hz(), cube.line) : "";
    planes.push_back({id,
                      join_captions({std::string(name_of(plane.product)),
                                     fmt::format("channel {}", id.channel), band}),
                      caption_plane(plane.product, plane.frequency_hz.value_or(0),
                                    plane.band.width_hz(), cube.line),
                      plane.product, planes.size()});
    ++id.channel;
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
