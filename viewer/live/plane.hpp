#pragma once

#include <memory>
#include <optional>

#include "engine/gpu/buffer.hpp"
#include "engine/plot/image_levels.hpp"

namespace uvsplat::live {

/// Pixels on show. It never changes, so any thread may read it or draw from it.
struct Plane {
  /// Rows of floats, or of complex numbers. A binding can start at any row.
  gpu::Buffer buffer;
  int pitch = 0;  ///< Pixels from one row to the next.
  bool complex = false;

  /// The values as they are shown, for read-outs, statistics and files.
  HostImage host;
  ImageLevels levels;
};

using SharedPlane = std::shared_ptr<const Plane>;

/// `noise` takes the place of the one that would be measured.
SharedPlane plane_of(gpu::Device& device, HostImage image, std::optional<double> noise = {});

}  // namespace uvsplat::live
