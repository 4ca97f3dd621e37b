#pragma once

#include <cstdint>
#include <vector>

#include "compute/vulkan/pixel_scan.hpp"
#include "shaders/clean/clean.h"

namespace uvsplat {

/// A list, on the device, of the brightest pixels of an image. The image and the mask, which may be
/// null, must outlive it.
class BrightPixels {
 public:
  BrightPixels(gpu::Device& device, const Image& image, const Image* mask, int capacity);

  /// Lists the pixels from the image's peak down to `wanted_floor`, or as far as there is room.
  void select(const ImageStatistics& statistics, std::uint32_t wanted_floor);

  int size() const { return size_; }
  /// The magnitude down to which the list is complete.
  std::uint32_t floor() const { return floor_; }
  /// In an order that varies between runs.
  std::vector<glsl::PixelValue> download() const;
  gpu::BufferRange binding() const { return list_.whole(); }
  gpu::TexelRange texels() const { return {list_.whole(), gpu::TexelFormat::rgba32ui}; }

 private:
  gpu::Commands& commands_;
  PixelScan scan_;
  int capacity_;
  gpu::Buffer counts_;
  gpu::Buffer list_;
  int size_ = 0;
  std::uint32_t floor_ = 0;
};

}  // namespace uvsplat
