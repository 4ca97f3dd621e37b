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

/// Throws the ResourceError that explains a failed Vulkan call.
[[noreturn]] void throw_device_error(const vk::SystemError& error, std::string_view action);

}  // namespace uvsplat::gpu
