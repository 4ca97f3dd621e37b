#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <mutex>
#include <vector>

#include "engine/core/work_counts.hpp"
#include "engine/gpu/buffer.hpp"
#include "engine/gpu/device.hpp"
#include "engine/gpu/instance.hpp"
#include "engine/gpu/memory_pool.hpp"
#include "engine/gpu/texture.hpp"
#include "engine/gpu/vulkan.hpp"

// The Vulkan objects behind this folder's public classes.

namespace uvsplat::gpu {

class Stream;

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
  bool times_stages = false;
  std::uint32_t timestamp_bits = 0;  ///< Zero where work is not timed.
  double seconds_per_tick = 0;
  vk::raii::PipelineCache compiled_pipelines{nullptr};
  std::size_t stored_pipeline_bytes = 0;
  std::uint32_t max_allocation_count = 4096;  ///< Vulkan's minimum.
  std::atomic<std::uint32_t> allocation_count = 0;
  std::atomic<std::uint64_t> allocated_bytes = 0;
  std::mutex counts_lock;
  WorkCounts counts;

  explicit DeviceState(const DeviceOptions& options);
  ~DeviceState();
  void count(const WorkCounts& work);
};

/// What a stream knows of a buffer or a texture.
struct Resource {
  std::shared_ptr<DeviceState> device;  ///< Set once it is handed over, to outlive any Device.
  Stream* stream = nullptr;             ///< Null once it is handed over.
  std::shared_ptr<MemoryPool> pool;     ///< Null once its memory is free.
  Allocation allocation;
  std::uint64_t handle = 0;
  std::uint64_t opaque_commands_before = 0;

  ~Resource() {
    if (pool) pool->release(allocation, 0);
  }
};

template <class Object>
std::uint64_t handle_of(Object object) {
  return std::bit_cast<std::uint64_t>(static_cast<typename Object::CType>(object));
}

struct BufferState : Resource {
  vk::raii::Buffer buffer{nullptr};
};

struct TextureState : Resource {
  vk::raii::Image image{nullptr};
  vk::raii::ImageView view{nullptr};
  std::vector<vk::raii::ImageView> layer_views;
  vk::raii::Sampler sampler{nullptr};
};

// To and from the user's cache.
void load_pipelines(DeviceState& device);
void save_pipelines(const DeviceState& device) noexcept;

vk::Format vulkan_format(TexelFormat format);
void change_layout(Commands& commands, vk::Image image, vk::ImageLayout from, vk::ImageLayout to);

}  // namespace uvsplat::gpu
