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

/// Sets those pixels of row y that are not on the sky.
template <class Real>
void fill_beyond_horizon(const ImageGeometry& geometry, int y, Real* row, Real value) {
  int left = 0;
  for (; left < geometry.width && !geometry.on_sky(left, y); ++left) row[left] = value;
  for (int x = geometry.width - 1; x > left && !geometry.on_sky(x, y); --x) row[x] = value;
}

inline void zero_beyond_horizon(HostImage& image) {
  for (int y = 0; y < image.geometry.height; ++y)
    fill_beyond_horizon(image.geometry, y, &image.at(0, y), 0.0F);
}

}  // namespace uvsplat
