#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <vulkan/vulkan_core.h>

#include "engine/gpu/device_info.hpp"

namespace uvsplat::gpu {

class Commands;
struct DeviceState;

struct DeviceOptions {
  std::string selector;  ///< As for choose_device.
  /// Keep to Vulkan's minimum limits, 8-bit filter weights and staged transfers, as on the least
  /// forgiving GPU. Passing a limit is then an error on any driver.
  bool strict = false;
  /// Plan for a software driver as for a GPU, so that tests reach the layouts that a GPU gets.
  bool as_gpu = false;
  bool validate = false;    ///< Run the validation layers, synchronization included.
  bool timestamps = false;  ///< Keep Commands::device_seconds().
  /// What a window needs of the instance. With these, the device can present, and times its work.
  std::vector<std::string> window_extensions;
  /// From Device::share(). It takes the place of all the above.
  std::shared_ptr<DeviceState> shared;

  bool operator==(const DeviceOptions&) const = default;
};

/// The handles that other Vulkan libraries need. Hold `queue_lock` while they use the queue.
struct NativeHandles {
  VkInstance instance;
  VkPhysicalDevice physical_device;
  VkDevice device;
  VkQueue queue;
  std::uint32_t queue_family;
  std::mutex& queue_lock;
};

/// A Vulkan device and its one stream of commands. It must outlive its buffers and textures.
class Device {
 public:
  explicit Device(const DeviceOptions& options = {});
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  const DeviceInfo& info() const { return info_; }
  const DeviceLimits& limits() const { return info_.limits; }
  bool strict() const;
  /// Whether a window's frames share the queue, so that no submission should be long.
  bool has_window() const;
  /// Options for another Device on the same memory. It has its own stream, for another thread.
  DeviceOptions share() const { return {.shared = state_}; }
  Commands& commands() { return *commands_; }
  NativeHandles native() const;
  DeviceState& state() const { return *state_; }
  /// Where the Fourier transforms keep their plans for later operators, until the device goes.
  std::shared_ptr<void>& transform_plans() { return transform_plans_; }

 private:
  std::shared_ptr<DeviceState> state_;
  DeviceInfo info_;
  std::unique_ptr<Commands> commands_;
  std::shared_ptr<void> transform_plans_;
};

/// How many complaints the validation layers have made in this process.
int validation_message_count();

}  // namespace uvsplat::gpu
