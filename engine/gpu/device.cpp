#include "engine/gpu/device.hpp"

#include <optional>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/gpu/device_state.hpp"

namespace uvsplat::gpu {
namespace {

using Property = vk::MemoryPropertyFlagBits;

std::uint32_t find_queue_family(const vk::raii::PhysicalDevice& device, const DeviceInfo& info) {
  const vk::QueueFlags needed = vk::QueueFlagBits::eGraphics | vk::QueueFlagBits::eCompute;
  const auto families = device.getQueueFamilyProperties();
  for (std::uint32_t i = 0; i < families.size(); ++i) {
    if ((families[i].queueFlags & needed) == needed) return i;
  }
  throw ResourceError(
      fmt::format("{} has no graphics queue; choose another device with --device", info.name));
}

std::optional<std::uint32_t> find_memory_type(const vk::PhysicalDeviceMemoryProperties& memory,
                                              std::uint32_t allowed,
                                              vk::MemoryPropertyFlags wanted) {
  for (std::uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
    if ((allowed >> i & 1) != 0 && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) {
      return i;
    }
  }
  return {};
}

}  // namespace

Allocation DeviceState::allocate(const vk::MemoryRequirements& needs, Placement placement) const {
  const vk::PhysicalDeviceMemoryProperties memory = physical_device->getMemoryProperties();
  const auto find = [&](vk::MemoryPropertyFlags wanted) {
    return find_memory_type(memory, needs.memoryTypeBits, wanted);
  };
  const vk::MemoryPropertyFlags visible = Property::eHostVisible | Property::eHostCoherent;
  std::optional<std::uint32_t> type;
  if (placement == Placement::host) {
    type = find(visible | Property::eHostCached);
    if (!type) type = find(visible);
  } else if (shares_host_memory) {
    type = find(visible | Property::eHostCached | Property::eDeviceLocal);
  }
  const bool map = type.has_value();
  if (!type) type = find(Property::eDeviceLocal);
  if (!type) type = find({});

  Allocation allocation{
      device.allocateMemory({.allocationSize = needs.size, .memoryTypeIndex = type.value()})};
  if (map) {
    allocation.mapped = static_cast<std::byte*>(allocation.memory.mapMemory(0, VK_WHOLE_SIZE));
  }
  return allocation;
}

Device::Device(const DeviceOptions& options)
    : strict_(options.strict), state_(std::make_unique<DeviceState>(options.validate)) {
  const std::vector<DeviceInfo> devices = state_->instance.describe_devices();
  info_ = choose_device(devices, options.selector);
  const vk::raii::PhysicalDevice& physical = state_->instance.physical_devices().at(info_.index);
  const vk::PhysicalDeviceFeatures features{.largePoints = info_.limits.point_size > 1};
  if (strict_) info_.limits = {.point_size = std::min(info_.limits.point_size, 64U)};

  state_->physical_device = &physical;
  state_->queue_family = find_queue_family(physical, info_);
  state_->shares_host_memory = !strict_ && info_.kind != "discrete GPU";
  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue{
      .queueFamilyIndex = state_->queue_family, .queueCount = 1, .pQueuePriorities = &priority};
  const vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT atomics{.shaderBufferFloat32AtomicAdd =
                                                                   VK_TRUE};
  std::vector<const char*> extensions;
  if (info_.limits.float_atomics) extensions.push_back(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
  try {
    state_->device = physical.createDevice(
        {.pNext = info_.limits.float_atomics ? &atomics : nullptr,
         .queueCreateInfoCount = 1,
         .pQueueCreateInfos = &queue,
         .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
         .ppEnabledExtensionNames = extensions.data(),
         .pEnabledFeatures = &features});
    state_->queue = state_->device.getQueue(state_->queue_family, 0);
    commands_ = std::make_unique<Commands>(*this);
  } catch (const vk::SystemError& error) {
    throw_device_error(error, "starting");
  }
}

Device::~Device() = default;

NativeHandles Device::native() const {
  return {**state_->physical_device, *state_->device, *state_->queue, state_->queue_family,
          state_->queue_lock};
}

}  // namespace uvsplat::gpu
