#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/numbering.hpp"
#include "engine/core/velocity.hpp"
#include "engine/spectral/moment_maps.hpp"
#include "viewer/live/open_data.hpp"
#include "viewer/live/plane_names.hpp"

namespace uvsplat::live {

using SharedImage = std::shared_ptr<const HostImage>;

/// The channels of the product on show. It never changes.
struct Cube {
  struct Channel {
    SharedImage image;  ///< Null or all NaN where it is blank.
    SharedImage flat;   ///< The same with even noise, before any division by the primary beam.
    std::optional<Beam> beam;
    double frequency_hz = 0;
    ChannelEdges band;
  };

  std::vector<Channel> channels;
  VelocityScale line;
  std::string frame;  ///< As FITS SPECSYS spells it.

  bool operator==(const Cube& other) const;
};

/// One product of a FITS cube; null if it has no frequencies, or is too large to hold.
std::shared_ptr<const Cube> read_cube(const OpenData& data, const PlaneList& planes,
                                      std::size_t product, const RunContext& context);

/// The beam that they are made with, if the planes have any. The cube must have a rest frequency.
std::pair<Moments, std::optional<Beam>> make_moments(const Cube& cube, const RunContext& context);

/// The indices of the pixels on the sky whose centres lie within an outline, which is in offsets
/// or, for an image without a scale, in pixels.
std::vector<std::size_t> pixels_within(const Polygon& outline, const ImageGeometry& geometry);

/// What a sum of pixels is divided by to give janskys; none for other units.
std::optional<double> pixels_per_jansky(std::string_view unit, const std::optional<Beam>& beam,
                                        const ImageGeometry& geometry);

/// Stokes Q and U of the plane on show.
struct LinearPolarisation {
  SharedImage q;
  SharedImage u;
  double noise = 0;
};

}  // namespace uvsplat::live
