#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/gpu/buffer.hpp"
#include "engine/gpu/vulkan.hpp"

namespace uvsplat::gpu {

struct DeviceState;
struct MemoryBlock;

/// A resource's part of a block. The block's memory lasts as long as any of these.
struct Allocation {
  std::shared_ptr<MemoryBlock> block;
  vk::DeviceMemory memory;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::byte* mapped = nullptr;   ///< Set where the host may use the memory directly.
  std::uint64_t busy_until = 0;  ///< No later submission uses it for an earlier resource.
};

/// One stream's memory. Small resources share blocks, and a large one has its own. What is freed
/// can be taken again at once, since the stream runs its commands in order.
class MemoryPool {
 public:
  explicit MemoryPool(DeviceState& device);

  /// Textures and buffers never share a block, so bufferImageGranularity does not matter. `finish`
  /// waits for the stream, and so lets go of the blocks that only its commands still hold.
  Allocation allocate(const vk::MemoryRequirements& needs, Placement placement, bool is_texture,
                      const std::function<void()>& finish);
  /// From any thread.
  void release(const Allocation& allocation, std::uint64_t last_use);
  void keep_freed(bool keep);

  /// What a resource has in common with the others of its block.
  struct Kind {
    std::uint32_t memory_type = 0;
    bool mapped = false;
    bool is_texture = false;

    bool operator==(const Kind&) const = default;
  };

 private:
  Kind kind_for(std::uint32_t allowed_types, Placement placement, bool is_texture) const;
  Allocation find_room(const Kind& kind, const vk::MemoryRequirements& needs);
  std::size_t total_bytes(bool with_idle) const;
  void drop_idle_beyond(std::size_t max_bytes);
  void drop_unwanted();
  void drop(std::size_t index);

  DeviceState& device_;
  vk::PhysicalDeviceMemoryProperties properties_;
  std::mutex lock_;
  std::vector<std::shared_ptr<MemoryBlock>> blocks_;  ///< Idle ones in the order of their freeing.
  std::vector<std::weak_ptr<MemoryBlock>> dropped_;
  std::size_t peak_bytes_ = 0;  ///< Of blocks in use.
  bool keeps_freed_ = false;
};

}  // namespace uvsplat::gpu
