#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "engine/gpu/buffer.hpp"
#include "engine/gpu/instance.hpp"
#include "engine/gpu/texture.hpp"
#include "engine/gpu/vulkan.hpp"

// The Vulkan objects behind this folder's public classes.

namespace uvsplat::gpu {

struct Allocation {
  vk::raii::DeviceMemory memory{nullptr};
  std::byte* mapped = nullptr;  ///< Set where the host may use the memory directly.
};

struct DeviceState {
  Instance instance;
  const vk::raii::PhysicalDevice* physical_device = nullptr;
  vk::raii::Device device{nullptr};
  vk::raii::Queue queue{nullptr};
  std::uint32_t queue_family = 0;
  std::mutex queue_lock;
  bool shares_host_memory = false;

  explicit DeviceState(bool validate) : instance(validate) {}
  Allocation allocate(const vk::MemoryRequirements& needs, Placement placement) const;
};

struct BufferState {
  Allocation allocation;
  vk::raii::Buffer buffer{nullptr};
};

struct TextureState {
  Allocation allocation;
  vk::raii::Image image{nullptr};
  vk::raii::ImageView view{nullptr};
  std::vector<vk::raii::ImageView> layer_views;
  vk::raii::Sampler sampler{nullptr};
};

vk::Format vulkan_format(TexelFormat format);

}  // namespace uvsplat::gpu
