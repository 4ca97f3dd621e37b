#pragma once

#include "engine/gpu/buffer.hpp"
#include "engine/ops/backend.hpp"
#include "engine/sky/smooth_image.hpp"

namespace uvsplat {

/// What smooth_image would give, held on a device as only its coarse grid. That must fit a binding.
class SmoothPattern {
 public:
  SmoothPattern(gpu::Device& device, const ImageGeometry& geometry, double reach_wavelengths,
                const SkyFunction& function);

  /// target = pattern · source
  void multiply(const Image& source, Image& target) const { apply(source, target, 1, false); }
  /// target += factor · pattern · source
  void add_product(const Image& source, Image& target, double factor) const {
    apply(source, target, factor, true);
  }

 private:
  void apply(const Image& source, Image& target, double factor, bool adds) const;

  gpu::Device& device_;
  int step_ = 1;
  int columns_ = 0;
  gpu::Buffer values_;
};

}  // namespace uvsplat
