#include "compute/vulkan/vulkan_image.hpp"

#include <algorithm>

#include "engine/gpu/commands.hpp"

namespace uvsplat {
namespace {

constexpr int aligned_floats = gpu::binding_alignment / sizeof(float);

}  // namespace

VulkanImage::VulkanImage(gpu::Device& device, const ImageGeometry& geometry)
    : Image(geometry),
      pitch_(static_cast<int>(gpu::groups_for(geometry.width, aligned_floats)) * aligned_floats),
      buffer_(device, sizeof(float) * pitch_ * geometry.height) {
  const auto band_rows = static_cast<int>(std::min<std::size_t>(
      device.limits().storage_buffer_bytes / (sizeof(float) * pitch_), geometry.height));
  for (int y = 0; y < geometry.height; y += band_rows) {
    bands_.push_back({y, std::min(y + band_rows, geometry.height)});
  }
  device.commands().fill(buffer_.whole());
}

gpu::BufferRange VulkanImage::rows(IndexRange rows) const {
  const std::size_t row_bytes = sizeof(float) * pitch_;
  return buffer_.range(rows.begin * row_bytes, rows.size() * row_bytes);
}

}  // namespace uvsplat
