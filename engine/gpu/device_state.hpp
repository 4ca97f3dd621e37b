#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "engine/gpu/buffer.hpp"
#include "engine/gpu/device.hpp"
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
  DeviceInfo info;
  bool strict = false;
  bool has_window = false;
  bool shares_host_memory = false;
  std::uint32_t timestamp_bits = 0;  ///< Zero where work is not timed.
  double seconds_per_tick = 0;

  explicit DeviceState(const DeviceOptions& options);
  Allocation allocate(const vk::MemoryRequirements& needs, Placement placement) const;
};

struct BufferState {
  std::shared_ptr<DeviceState> device;  ///< Set once it is handed over, to outlive any Device.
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
void change_layout(Commands& commands, vk::Image image, vk::ImageLayout from, vk::ImageLayout to);

}  // namespace uvsplat::gpu
