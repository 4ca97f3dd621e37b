#pragma once

#include <vector>

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// A cleaned image of the line-free channels, as the sky is without any primary beam.
struct ContinuumModel {
  struct Series {
    double reference_hz = 0;
    std::vector<HostImage> terms;  ///< Of ν/ν₀ − 1, from its power 0. They are finite.
  };

  std::vector<Series> products;

  HostImage at(std::size_t product, double frequency_hz) const;
};

}  // namespace uvsplat
