#include "engine/gpu/memory.hpp"

#include "engine/gpu/stream.hpp"

namespace uvsplat::gpu {

void keep_freed_memory(Device& device, bool keep) {
  device.commands().stream().pool()->keep_freed(keep);
}

std::uint64_t held_bytes(const Device& device) {
  return device.state().allocated_bytes;
}

bool uses_host_memory(const DeviceInfo& device) {
  return device.software || device.kind == "integrated GPU";
}

std::uint64_t usable_heap_bytes(std::uint64_t size, std::uint64_t budget) {
  if (budget == 0 || budget >= size) return size;
  const std::uint64_t step = std::max<std::uint64_t>(size / 8, 1);
  return budget < step ? budget : budget / step * step;
}

}  // namespace uvsplat::gpu
