#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace uvsplat::gpu {

/// What a device allows. The defaults are Vulkan's guaranteed minimum: the strict profile.
struct DeviceLimits {
  std::uint64_t storage_buffer_bytes = std::uint64_t{1} << 27;
  std::uint64_t allocation_bytes = std::uint64_t{1} << 30;
  std::uint32_t texel_buffer_elements = 65536;
  std::uint32_t shared_memory_bytes = 16384;
  std::uint32_t workgroup_invocations = 128;
  std::uint32_t workgroup_count = 65535;
  std::uint32_t framebuffer_side = 4096;
  std::uint32_t colour_attachments = 4;
  std::uint32_t point_size = 64;  ///< 0 for a device that has no graphics queue.
  bool float64 = false;
  bool float_atomics = false;
};

struct DeviceInfo {
  int index = 0;
  std::string name;
  std::string kind;  ///< "discrete GPU", "integrated GPU", "virtual GPU", "software" or "other".
  std::string driver;
  std::string vulkan_version;
  bool software = false;
  std::uint64_t memory_bytes = 0;
  std::uint32_t subgroup_size = 0;
  bool fragment_quads = false;    ///< Whether neighbouring fragments can swap values.
  bool compute_shuffles = false;  ///< Whether a subgroup's invocations can.
  bool float_filtering = false;
  bool float_blending = false;
  DeviceLimits limits;
  /// Why nothing can run here; empty for a usable device.
  std::string obstacle;
};

/// False when the system shows no GPU, so that loading the drivers would be time and memory lost.
bool may_have_hardware();

/// Throws ResourceError when no Vulkan driver is installed.
std::vector<DeviceInfo> list_devices();

/// The device with this number or with this text in its name; with no selector, the fastest kind.
const DeviceInfo& choose_device(const std::vector<DeviceInfo>& devices,
                                const std::string& selector);

}  // namespace uvsplat::gpu
