#pragma once

#include <cstdint>
#include <vector>

#include "compute/vulkan/clean/minor_cycle.hpp"

namespace uvsplat {

/// A list, on the device, of the brightest pixels of an image.
class BrightPixels {
 public:
  BrightPixels(gpu::Device& device, int capacity);

  /// Lists the pixels from the peak down to `min_magnitude`, or as far as there is room, without
  /// waiting. The cycle has just resumed, and its top is the peak. It gets the list's size, and its
  /// floor rises to where the list can be trusted.
  void select(const Image& image, const Image* mask, std::uint32_t min_magnitude,
              const MinorCycle& cycle);

  int capacity() const { return capacity_; }
  /// In an order that varies between runs.
  std::vector<glsl::PixelValue> download(int size) const;
  gpu::BufferRange binding() const { return list_.whole(); }
  gpu::TexelRange texels() const { return {list_.whole(), gpu::TexelFormat::rgba32ui}; }

 private:
  gpu::Device& device_;
  int capacity_;
  gpu::Buffer list_;
};

}  // namespace uvsplat
