#pragma once

#include <array>
#include <functional>
#include <span>

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// Sets values[j · l.size() + i] to a function's value at (l[i], m[j]).
using SkyFunction = std::function<void(std::span<const double> l, std::span<const double> m,
                                       std::span<float> values)>;

/// A function at every pixel, from only as many values as its finest fringe needs.
HostImage smooth_image(const ImageGeometry& geometry, double reach_wavelengths,
                       const SkyFunction& function);

/// The weights of the points −1, 0, 1 and 2 in the cubic through them, at t.
inline std::array<float, 4> cubic_weights(float t) {
  return {-t * (t - 1) * (t - 2) / 6, (t + 1) * (t - 1) * (t - 2) / 2, -(t + 1) * t * (t - 2) / 2,
          (t + 1) * t * (t - 1) / 6};
}

}  // namespace uvsplat
