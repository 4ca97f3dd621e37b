#pragma once

#include <cstddef>

#include "engine/core/bulk_vector.hpp"
#include "engine/core/geometry.hpp"

namespace uvsplat {

/// Pixels in host memory, row by row from y = 0 (south), as in FITS.
struct HostImage {
  ImageGeometry geometry;
  BulkVector<float> pixels;
  /// What rounding to floats took from each pixel, where an epsilon needs it; otherwise empty.
  BulkVector<float> remainders;

  HostImage() = default;
  explicit HostImage(const ImageGeometry& shape) : geometry(shape), pixels(shape.pixels(), 0.0F) {}

  double exact(std::size_t index) const {
    return static_cast<double>(pixels[index]) + (remainders.empty() ? 0 : remainders[index]);
  }
  float& at(int x, int y) { return pixels[static_cast<std::size_t>(y) * geometry.width + x]; }
  float at(int x, int y) const { return pixels[static_cast<std::size_t>(y) * geometry.width + x]; }
};

}  // namespace uvsplat
