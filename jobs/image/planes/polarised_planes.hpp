#pragma once

#include <map>

#include "jobs/image/planes/plane_image.hpp"

namespace uvsplat {

/// Of an image, where a primary beam is above its limit. `beam` may be null.
double noise_within_beam(const HostImage& image, const HostImage* beam, double beam_limit);

/// Watches finished images go by, and makes the polarised intensity, angle and fraction of each
/// plane once its Stokes parameters are there. These have the id of Q.
class PolarisedPlanes {
 public:
  /// The products include Q and U. `beam_limit` is 0 without a primary beam.
  PolarisedPlanes(std::vector<Product> products, double beam_limit, PlaneSink sink);

  void take(const PlaneLabel& label, const HostImage& image);

 private:
  struct Waiting {
    std::map<Product, HostImage> images;
    std::optional<HostImage> beam;  ///< That of Q.
    PlaneLabel label;
    bool is_blank = false;
  };

  void finish(Waiting& plane) const;

  std::vector<Product> products_;
  double beam_limit_;
  PlaneSink sink_;
  std::map<std::pair<int, int>, Waiting> waiting_;  ///< By interval and channel.
};

}  // namespace uvsplat
