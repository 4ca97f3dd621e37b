#pragma once

#include <cstdint>

namespace uvsplat::gpu {

class Device;
struct DeviceInfo;

/// Whether large blocks that are freed are kept for later buffers and textures, which suits work
/// that repeats. The device then holds at most half as much again as was ever in use at once. At
/// first they go back to the driver.
void keep_freed_memory(Device& device, bool keep);

/// What the driver has allocated for the buffers and textures of this device and of those that
/// share it.
std::uint64_t held_bytes(const Device& device);

/// Whether the device's memory is taken from the host's.
bool uses_host_memory(const DeviceInfo& device);

/// What to plan with, given a heap's size and what other programs leave of it. Plans must repeat,
/// so it goes in steps of an eighth of the heap.
std::uint64_t usable_heap_bytes(std::uint64_t size, std::uint64_t budget);

}  // namespace uvsplat::gpu
