#pragma once

#include <vector>

#include "compute/vulkan/vulkan_image.hpp"
#include "engine/gpu/commands.hpp"
#include "shaders/backend/pixel_scan.h"

namespace uvsplat {

/// Runs shaders built on shaders/backend/pixel_scan.glsl over an image's pixels on the sky, one
/// dispatch for each band. The image and the mask, which may be null, must outlive it.
class PixelScan {
 public:
  PixelScan(gpu::Device& device, const Image& image, const Image* mask);

  /// In all bands together.
  int workgroups() const { return workgroups_; }
  std::size_t sky_pixels() const { return sky_pixels_; }
  /// For each row, where the sky begins and ends.
  gpu::TexelRange sky_spans() const { return {sky_spans_.whole(), gpu::TexelFormat::rg32f}; }

  /// Fills in `parameters.band`, and binds `more` from binding 3 on. After those comes the same
  /// band of `output`, if there is one.
  template <class Parameters>
  void dispatch(const gpu::Shader& shader, const gpu::Bindings& more, Parameters parameters,
                Image* output = nullptr) const {
    for (const glsl::ScanBand& band : bands_) {
      parameters.band = band;
      dispatch_band(shader, more, parameters, band, output);
    }
  }

 private:
  void dispatch_band(const gpu::Shader& shader, const gpu::Bindings& more,
                     gpu::Parameters parameters, const glsl::ScanBand& band, Image* output) const;

  gpu::Device& device_;
  const VulkanImage& image_;
  const VulkanImage* mask_;
  std::vector<glsl::ScanBand> bands_;
  int workgroups_ = 0;
  std::size_t sky_pixels_ = 0;
  gpu::Buffer sky_spans_;
};

}  // namespace uvsplat
