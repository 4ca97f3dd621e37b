#include "engine/gpu/pipeline_store.hpp"

#include <fmt/format.h>

#include "engine/formats/cache_file.hpp"
#include "engine/gpu/device_state.hpp"

namespace uvsplat::gpu {
namespace {

/// Old versions' pipelines never leave a cache, so one that has grown so large starts afresh.
constexpr std::size_t max_stored_bytes = 64 << 20;

std::string key_of(const DeviceState& device) {
  const vk::PhysicalDeviceProperties properties = device.physical_device->getProperties();
  const std::array<std::uint8_t, VK_UUID_SIZE>& uuid = properties.pipelineCacheUUID;
  return fmt::format("{:04x}-{:04x}-{:08x}-{:02x}", properties.vendorID, properties.deviceID,
                     properties.driverVersion, fmt::join(uuid, ""));
}

}  // namespace

void load_pipelines(DeviceState& device) {
  std::string stored = read_cache_file("pipelines/" + key_of(device)).value_or("");
  if (stored.size() > max_stored_bytes) stored.clear();
  try {
    device.compiled_pipelines = device.device.createPipelineCache(
        {.initialDataSize = stored.size(),
         .pInitialData = stored.empty() ? nullptr : stored.data()});
    device.stored_pipeline_bytes = stored.size();
  } catch (const vk::SystemError&) {
    // Some drivers refuse what they should ignore.
    device.compiled_pipelines = device.device.createPipelineCache({});
  }
}

void save_pipelines(const DeviceState& device) noexcept {
  try {
    const std::vector<std::uint8_t> data = device.compiled_pipelines.getData();
    if (data.size() == device.stored_pipeline_bytes) return;
    write_cache_file("pipelines/" + key_of(device),
                     {reinterpret_cast<const char*>(data.data()), data.size()});
  } catch (const std::exception&) {
    return;  // The next run compiles them again.
  }
}

std::string driver_key(const Device& device) {
  return key_of(device.state());
}

VkPipelineCache pipeline_cache(const Device& device) {
  return *device.state().compiled_pipelines;
}

}  // namespace uvsplat::gpu
