#pragma once

#include <vector>

#include "engine/core/index_range.hpp"
#include "engine/gpu/buffer.hpp"
#include "engine/gpu/device.hpp"
#include "engine/ops/backend.hpp"

namespace uvsplat {

/// An image in a device buffer. Rows are padded with zeros so that a binding can start at any row.
class VulkanImage final : public Image {
 public:
  VulkanImage(gpu::Device& device, const ImageGeometry& geometry);

  DeviceRows device_rows() const override { return {&buffer_, pitch_}; }
  /// Floats from one row to the next: a multiple of 64.
  int pitch() const { return pitch_; }
  gpu::BufferRange rows(IndexRange rows) const;
  /// Runs of rows that each fit one binding, and together cover the image.
  const std::vector<IndexRange>& bands() const { return bands_; }
  gpu::Buffer& buffer() { return buffer_; }
  const gpu::Buffer& buffer() const { return buffer_; }

 private:
  int pitch_;
  std::vector<IndexRange> bands_;
  gpu::Buffer buffer_;
};

inline VulkanImage& on_device(Image& image) {
  return dynamic_cast<VulkanImage&>(image);
}

inline const VulkanImage& on_device(const Image& image) {
  return dynamic_cast<const VulkanImage&>(image);
}

}  // namespace uvsplat
