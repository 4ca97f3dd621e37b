#pragma once

#include "engine/core/index_range.hpp"
#include "engine/gpu/buffer.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat {

/// The w-screens and the taper correction for one quadrant of an image, as screen.glsl reads them.
/// They are worked out in double precision once, and serve every plane.
class ScreenTable {
 public:
  ScreenTable(gpu::Device& device, const ImagingPlan& plan);

  int pitch() const { return pitch_; }
  /// The distances from the image's centre of some of its rows.
  IndexRange distances(IndexRange image_rows) const;
  gpu::BufferRange rows(IndexRange distances) const;

 private:
  int centre_y_;
  int pitch_;
  gpu::Buffer buffer_;
};

}  // namespace uvsplat
