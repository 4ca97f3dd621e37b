#include "engine/gpu/device.hpp"

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/host_time.hpp"
#include "engine/core/work_tally.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/gpu/counters.hpp"
#include "engine/gpu/device_state.hpp"

namespace uvsplat::gpu {
namespace {

std::shared_ptr<DeviceState> start_device(const DeviceOptions& options) {
  const DriverStart driver;
  return std::make_shared<DeviceState>(options);
}

}  // namespace

DeviceState::DeviceState(const DeviceOptions& options)
    : instance(options.validate, options.window_extensions),
      info(choose_device(instance.describe_devices(), options.selector)),
      strict(options.strict),
      has_window(!options.window_extensions.empty()) {
  physical_device = &instance.physical_devices().at(info.index);
  const vk::PhysicalDeviceFeatures features{.largePoints = info.limits.point_size > 1};
  if (options.as_gpu) info.software = false;
  if (strict) info.limits = {.point_size = std::min(info.limits.point_size, 64U)};

  queue_family = find_queue_family(*physical_device, info, has_window);
  shares_host_memory = !strict && !options.as_gpu && info.kind != "discrete GPU";
  if (!strict)
    max_allocation_count = physical_device->getProperties().limits.maxMemoryAllocationCount;
  times_stages = has_window || options.timestamps;
  if (times_stages) {
    timestamp_bits = physical_device->getQueueFamilyProperties()[queue_family].timestampValidBits;
    seconds_per_tick = 1e-9 * physical_device->getProperties().limits.timestampPeriod;
  }
  const float priority = 1;
  const vk::DeviceQueueCreateInfo one_queue{
      .queueFamilyIndex = queue_family, .queueCount = 1, .pQueuePriorities = &priority};
  const vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT atomics{.shaderBufferFloat32AtomicAdd =
                                                                   VK_TRUE};
  std::vector<const char*> extensions = required_extensions(*physical_device);
  if (has_window) extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  if (info.limits.float_atomics) extensions.push_back(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
  try {
    device = physical_device->createDevice(
        {.pNext = info.limits.float_atomics ? &atomics : nullptr,
         .queueCreateInfoCount = 1,
         .pQueueCreateInfos = &one_queue,
         .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
         .ppEnabledExtensionNames = extensions.data(),
         .pEnabledFeatures = &features});
    queue = device.getQueue(queue_family, 0);
    load_pipelines(*this);
  } catch (const vk::SystemError& error) {
    throw_device_error(error, "starting");
  }
}

DeviceState::~DeviceState() {
  save_pipelines(*this);
  note_driver_time();
}

void DeviceState::count(const WorkCounts& work) {
  count_work(work);
  const std::scoped_lock lock(counts_lock);
  counts.add(work);
}

WorkCounts counts(const Device& device) {
  const std::scoped_lock lock(device.state().counts_lock);
  return device.state().counts;
}

void add_counts(const Device& device, const WorkCounts& work) {
  device.state().count(work);
}

Device::Device(const DeviceOptions& options)
    : state_(options.shared ? options.shared : start_device(options)), info_(state_->info) {
  try {
    commands_ = std::make_unique<Commands>(*this);
  } catch (const vk::SystemError& error) {
    throw_device_error(error, "starting");
  }
}

Device::~Device() = default;

bool Device::strict() const {
  return state_->strict;
}

bool Device::has_window() const {
  return state_->has_window;
}

NativeHandles Device::native() const {
  return {*state_->instance.handle(), **state_->physical_device, *state_->device, *state_->queue,
          state_->queue_family,       state_->queue_lock};
}

}  // namespace uvsplat::gpu
