#pragma once

#include "engine/raster/device_samples.hpp"

namespace uvsplat::raster {

/// The batches' sprites, on the device.
class DeviceSprites {
 public:
  /// Sorts the samples, and gives each batch its groups.
  DeviceSprites(gpu::Device& device, DeviceSamples& samples, const SpriteLayout& layout,
                int touched_planes, const RunContext& context);

  /// Some of a batch's.
  gpu::BufferRange range(std::size_t batch, IndexRange sprites) const;

 private:
  struct Place {
    std::size_t page, first;
  };

  void upload(gpu::Device& device, std::span<const Batch> batches);
  void list(gpu::Device& device, SortedPage& page, const glsl::WalkRules& rules);

  std::vector<gpu::Buffer> pages_;
  std::vector<Place> places_;  ///< For each batch.
};

}  // namespace uvsplat::raster
