#pragma once

#include <memory>
#include <optional>

#include "engine/gpu/buffer.hpp"
#include "engine/plot/image_levels.hpp"

namespace uvsplat::live {

/// Pixels on show. They never change, so any thread may read them.
struct Plane {
  /// Rows of floats, or of complex numbers. A binding can start at any row.
  mutable std::optional<gpu::Buffer> buffer;
  int pitch = 0;  ///< Pixels from one row to the next.
  bool complex = false;

  /// The values as they are shown, for read-outs, statistics and files.
  std::shared_ptr<const HostImage> image;
  ImageLevels levels;

  const HostImage& host() const { return *image; }
  /// For the window's thread alone. It uploads at the first call, since most planes are never
  /// drawn.
  const gpu::Buffer& on(gpu::Device& device) const;
};

using SharedPlane = std::shared_ptr<const Plane>;

/// `noise` takes the place of the one that would be measured.
SharedPlane plane_of(std::shared_ptr<const HostImage> image, std::optional<double> noise);
SharedPlane plane_of(HostImage image);

}  // namespace uvsplat::live
