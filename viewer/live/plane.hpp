#pragma once

#include <memory>

#include "engine/gpu/buffer.hpp"
#include "engine/ops/backend.hpp"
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

/// An image of a Vulkan back end must be in `device`'s memory, and is copied within it. Any other
/// is uploaded.
SharedPlane plane_of(gpu::Device& device, Backend& backend, const Image& image);
SharedPlane plane_of(gpu::Device& device, HostImage image);

}  // namespace uvsplat::live
