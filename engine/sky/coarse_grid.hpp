#pragma once

#include <algorithm>
#include <vector>

#include "engine/core/geometry.hpp"

namespace uvsplat {

/// As few of an image's pixels as a smooth function's finest fringe needs: every `step`th, from one
/// step before the first to two past the last.
struct CoarseGrid {
  CoarseGrid(const ImageGeometry& geometry, double reach_wavelengths) {
    // Cubics through so many points follow a beam to a part in 100,000.
    constexpr double points_in_a_fringe = 24;
    constexpr int widest_step = 64;
    step = static_cast<int>(std::clamp<double>(
        1 / (points_in_a_fringe * reach_wavelengths * geometry.scale_rad), 1, widest_step));
    for (int i = -1; i < (geometry.width - 1) / step + 3; ++i) l.push_back(geometry.l(i * step));
    for (int i = -1; i < (geometry.height - 1) / step + 3; ++i) m.push_back(geometry.m(i * step));
  }

  std::size_t size() const { return l.size() * m.size(); }

  int step = 1;
  std::vector<double> l;
  std::vector<double> m;
};

}  // namespace uvsplat
