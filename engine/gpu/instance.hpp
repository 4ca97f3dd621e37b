#pragma once

#include <string_view>
#include <vector>

#include "engine/gpu/device_info.hpp"
#include "engine/gpu/vulkan.hpp"

namespace uvsplat::gpu {

class Instance {
 public:
  explicit Instance(bool validate, const std::vector<std::string>& more_extensions = {});

  const vk::raii::Instance& handle() const { return instance_; }
  const std::vector<vk::raii::PhysicalDevice>& physical_devices() const { return devices_; }
  std::vector<DeviceInfo> describe_devices() const;

 private:
  vk::raii::Context context_;
  vk::raii::Instance instance_{nullptr};
  vk::raii::DebugUtilsMessengerEXT messenger_{nullptr};
  std::vector<vk::raii::PhysicalDevice> devices_;
};

/// Of a usable device. It can draw too wherever any can. Throws DeviceError if a window needs that.
std::uint32_t find_queue_family(const vk::raii::PhysicalDevice& device, const DeviceInfo& info,
                                bool for_window);
/// Those that Vulkan obliges every program to enable on this device.
std::vector<const char*> required_extensions(const vk::raii::PhysicalDevice& device);

/// Throws the DeviceError that explains a failed Vulkan call.
[[noreturn]] void throw_device_error(const vk::SystemError& error, std::string_view action);

}  // namespace uvsplat::gpu
