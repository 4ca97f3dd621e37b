#include "engine/clean/edge_mask.hpp"

#include <algorithm>
#include <cmath>

namespace uvsplat {

bool masks_edges(const CleanSettings& settings) {
  return settings.border_percent > 0 || settings.horizon_rad.has_value();
}

void clear_edges(HostImage& mask, const CleanSettings& settings) {
  const ImageGeometry& geometry = mask.geometry;
  const auto border_x = std::lround(geometry.width * settings.border_percent / 100);
  const auto border_y = std::lround(geometry.height * settings.border_percent / 100);
  // The horizon is a quarter turn from the phase centre, and no pixel lies beyond it.
  const double radius = std::cos(std::max(settings.horizon_rad.value_or(0), 0.0));
  for (int y = 0; y < geometry.height; ++y) {
    for (int x = 0; x < geometry.width; ++x) {
      const bool in_border = std::min(x, geometry.width - 1 - x) < border_x ||
                             std::min(y, geometry.height - 1 - y) < border_y;
      if (in_border || geometry.r_squared(x, y) >= radius * radius) mask.at(x, y) = 0;
    }
  }
}

}  // namespace uvsplat
