#include "engine/gpu/memory_pool.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "engine/core/bulk_vector.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/gpu/device_state.hpp"

namespace uvsplat::gpu {
namespace {

/// Shared blocks grow with the pool, so that even the largest device needs under a thousand.
constexpr std::size_t min_block_bytes = 8 << 20;
constexpr std::size_t max_block_bytes = 256 << 20;
constexpr std::size_t pool_bytes_per_block_byte = 16;
/// A shared block takes only resources of which it could hold so many.
constexpr std::size_t min_tenants = 4;
constexpr std::size_t min_idle_bytes = 32 << 20;
/// VkFFT allocates its tables itself.
constexpr std::uint32_t spare_allocations = 64;

std::size_t round_up(std::size_t bytes, std::size_t step) {
  return groups_for(bytes, step) * step;
}

/// A software driver's memory is the process's own, and small pages take long to fault in.
void ask_for_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page_bytes, huge_page_bytes, memory, bytes) != nullptr)
    advise_huge_pages(memory, bytes / huge_page_bytes * huge_page_bytes);
}

}  // namespace

/// One allocation of the driver's.
struct MemoryBlock {
  MemoryBlock(DeviceState& owner, MemoryPool::Kind of_kind, std::size_t size, bool is_shared)
      : device(owner), kind(of_kind), bytes(size), shared(is_shared), gaps{{0, size}} {
    if (device.allocation_count + spare_allocations >= device.max_allocation_count)
      throw vk::OutOfDeviceMemoryError("too many allocations");
    device.count({.allocations = 1});
    memory = device.device.allocateMemory(
        {.allocationSize = bytes, .memoryTypeIndex = kind.memory_type});
    if (kind.mapped) mapped = static_cast<std::byte*>(memory.mapMemory(0, VK_WHOLE_SIZE));
    if (mapped && !shared && device.info.software) ask_for_huge_pages(mapped, bytes);
    ++device.allocation_count;
    device.allocated_bytes += bytes;
  }
  MemoryBlock(const MemoryBlock&) = delete;
  MemoryBlock& operator=(const MemoryBlock&) = delete;
  ~MemoryBlock() {
    --device.allocation_count;
    device.allocated_bytes -= bytes;
  }

  /// The first place with room.
  std::optional<std::size_t> take(std::size_t size, std::size_t alignment) {
    for (const auto& gap : gaps) {
      const auto [begin, end] = gap;
      const std::size_t offset = round_up(begin, alignment);
      if (offset + size > end) continue;
      gaps.erase(begin);
      if (begin < offset) gaps[begin] = offset;
      if (offset + size < end) gaps[offset + size] = end;
      ++tenants;
      return offset;
    }
    return {};
  }

  void give_back(std::size_t begin, std::size_t end) {
    --tenants;
    if (const auto after = gaps.extract(end)) end = after.mapped();
    const auto next = gaps.lower_bound(begin);
    if (next != gaps.begin() && std::prev(next)->second == begin) begin = std::prev(next)->first;
    gaps[begin] = end;
  }

  DeviceState& device;
  MemoryPool::Kind kind;
  std::size_t bytes;
  bool shared;
  std::map<std::size_t, std::size_t> gaps;  ///< From each one's beginning to its end.
  int tenants = 0;
  std::uint64_t busy_until = 0;
  vk::raii::DeviceMemory memory{nullptr};
  std::byte* mapped = nullptr;
};

namespace {

/// It has no block if there is no room.
Allocation place_in(const std::shared_ptr<MemoryBlock>& block,
                    const vk::MemoryRequirements& needs) {
  const std::size_t bytes = block->shared ? round_up(needs.size, binding_alignment) : block->bytes;
  const std::optional<std::size_t> offset = block->take(bytes, needs.alignment);
  if (!offset) return {};
  std::byte* mapped = block->mapped ? block->mapped + *offset : nullptr;
  return {block, *block->memory, *offset, bytes, mapped, block->busy_until};
}

}  // namespace

MemoryPool::MemoryPool(DeviceState& device)
    : device_(device), properties_(device.physical_device->getMemoryProperties()) {}

MemoryPool::Kind MemoryPool::kind_for(std::uint32_t allowed_types, Placement placement,
                                      bool is_texture) const {
  using Property = vk::MemoryPropertyFlagBits;
  const auto find = [&](vk::MemoryPropertyFlags wanted) -> std::optional<std::uint32_t> {
    for (std::uint32_t i = 0; i < properties_.memoryTypeCount; ++i) {
      const bool allowed = (allowed_types >> i & 1) != 0;
      if (allowed && (properties_.memoryTypes[i].propertyFlags & wanted) == wanted) return i;
    }
    return {};
  };
  const vk::MemoryPropertyFlags visible = Property::eHostVisible | Property::eHostCoherent;
  std::optional<std::uint32_t> type;
  if (placement == Placement::host) {
    type = find(visible | Property::eHostCached);
    if (!type) type = find(visible);
  } else if (device_.shares_host_memory && !is_texture) {
    type = find(visible | Property::eHostCached | Property::eDeviceLocal);
  }
  const bool mapped = type.has_value();
  if (!type) type = find(Property::eDeviceLocal);
  if (!type) type = find({});
  return {type.value(), mapped, is_texture};
}

Allocation MemoryPool::find_room(const Kind& kind, const vk::MemoryRequirements& needs) {
  const std::shared_ptr<MemoryBlock>* best = nullptr;
  for (const std::shared_ptr<MemoryBlock>& block : blocks_) {
    if (block->kind != kind || block->bytes < needs.size) continue;
    if (block->shared) {
      if (min_tenants * needs.size > block->bytes) continue;
      if (Allocation found = place_in(block, needs); found.block) return found;
    } else if (block->tenants == 0 && block->bytes <= 2 * needs.size) {
      if (!best || block->bytes < (*best)->bytes) best = &block;
    }
  }
  return best ? place_in(*best, needs) : Allocation{};
}

Allocation MemoryPool::allocate(const vk::MemoryRequirements& needs, Placement placement,
                                bool is_texture, const std::function<void()>& finish) {
  const Kind kind = kind_for(needs.memoryTypeBits, placement, is_texture);
  std::unique_lock lock(lock_);
  if (Allocation found = find_room(kind, needs); found.block) return found;

  const std::size_t in_use = total_bytes(false);
  const std::size_t shared_bytes =
      std::clamp(in_use / pool_bytes_per_block_byte, min_block_bytes, max_block_bytes);
  const bool shared = min_tenants * needs.size <= shared_bytes;
  const std::size_t bytes = shared ? shared_bytes : needs.size;
  const auto let_go_of_dropped = [&] {
    if (std::ranges::all_of(dropped_, &std::weak_ptr<MemoryBlock>::expired)) return;
    lock.unlock();
    finish();
    lock.lock();
  };
  peak_bytes_ = std::max(peak_bytes_, in_use + bytes);
  drop_idle_beyond(peak_bytes_ + std::max(peak_bytes_ / 2, min_idle_bytes) - bytes);
  if (!shared) let_go_of_dropped();
  try {
    blocks_.push_back(std::make_shared<MemoryBlock>(device_, kind, bytes, shared));
  } catch (const vk::SystemError&) {
    drop_idle_beyond(0);
    let_go_of_dropped();
    blocks_.push_back(std::make_shared<MemoryBlock>(device_, kind, bytes, shared));
  }
  return place_in(blocks_.back(), needs);
}

void MemoryPool::release(const Allocation& allocation, std::uint64_t last_use) {
  const std::scoped_lock lock(lock_);
  MemoryBlock& block = *allocation.block;
  block.give_back(allocation.offset, allocation.offset + allocation.bytes);
  block.busy_until = std::max(block.busy_until, last_use);
  if (block.tenants > 0) return;
  const auto place = std::ranges::find(blocks_, allocation.block);
  std::rotate(place, place + 1, blocks_.end());
  drop_unwanted();
}

void MemoryPool::keep_freed(bool keep) {
  const std::scoped_lock lock(lock_);
  keeps_freed_ = keep;
  drop_unwanted();
}

std::size_t MemoryPool::total_bytes(bool with_idle) const {
  std::size_t bytes = 0;
  for (const auto& block : blocks_) bytes += with_idle || block->tenants > 0 ? block->bytes : 0;
  return bytes;
}

void MemoryPool::drop_idle_beyond(std::size_t max_bytes) {
  std::size_t bytes = total_bytes(true);
  for (std::size_t i = 0; i < blocks_.size() && bytes > max_bytes;) {
    if (blocks_[i]->tenants > 0) {
      ++i;
    } else {
      bytes -= blocks_[i]->bytes;
      drop(i);
    }
  }
}

/// One small block of each kind stays, for the buffers that come and go with every operation.
void MemoryPool::drop_unwanted() {
  if (keeps_freed_) return;
  std::vector<Kind> kept;
  for (std::size_t i = blocks_.size(); i-- > 0;) {
    const MemoryBlock& block = *blocks_[i];
    if (block.tenants > 0) continue;
    if (block.shared && block.bytes == min_block_bytes &&
        std::ranges::count(kept, block.kind) == 0) {
      kept.push_back(block.kind);
    } else {
      drop(i);
    }
  }
}

void MemoryPool::drop(std::size_t index) {
  std::erase_if(dropped_, [](const auto& block) { return block.expired(); });
  dropped_.push_back(blocks_[index]);
  blocks_.erase(blocks_.begin() + static_cast<std::ptrdiff_t>(index));
}

}  // namespace uvsplat::gpu
