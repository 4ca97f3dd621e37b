#include "engine/gpu/instance.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <optional>

#include <fmt/core.h>

#include "engine/core/host_memory.hpp"
#include "engine/gpu/device.hpp"
#include "engine/gpu/device_error.hpp"
#include "engine/gpu/loader.hpp"
#include "engine/gpu/memory.hpp"

namespace uvsplat::gpu {
namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";
constexpr const char* no_driver =
    "no Vulkan driver was found; install your GPU's driver or, to run without a GPU, Mesa's "
    "lavapipe (Debian: apt install mesa-vulkan-drivers); --gridder cpu needs neither";

std::atomic<int> validation_messages = 0;

VKAPI_ATTR VkBool32 VKAPI_CALL report(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                      VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                      const VkDebugUtilsMessengerCallbackDataEXT* data,
                                      void* /*user*/) {
  ++validation_messages;
  fmt::print(stderr, "Vulkan validation: {}\n", data->pMessage);
  return VK_FALSE;
}

bool offers(const std::vector<vk::ExtensionProperties>& extensions, std::string_view name) {
  return std::ranges::any_of(extensions,
                             [&](const auto& one) { return one.extensionName.data() == name; });
}

std::string kind_of(vk::PhysicalDeviceType type) {
  switch (type) {
    case vk::PhysicalDeviceType::eDiscreteGpu:
      return "discrete GPU";
    case vk::PhysicalDeviceType::eIntegratedGpu:
      return "integrated GPU";
    case vk::PhysicalDeviceType::eVirtualGpu:
      return "virtual GPU";
    case vk::PhysicalDeviceType::eCpu:
      return "software";
    default:
      return "other";
  }
}

/// One that can draw as well as compute, or else one that can compute.
std::optional<std::uint32_t> best_queue_family(const vk::raii::PhysicalDevice& device) {
  using enum vk::QueueFlagBits;
  const auto families = device.getQueueFamilyProperties();
  for (const vk::QueueFlags needed : {eGraphics | eCompute, vk::QueueFlags(eCompute)}) {
    for (std::uint32_t i = 0; i < families.size(); ++i) {
      if ((families[i].queueFlags & needed) == needed) return i;
    }
  }
  return {};
}

DeviceLimits limits_of(const vk::raii::PhysicalDevice& device) {
  const auto chain = device.getProperties2<vk::PhysicalDeviceProperties2,
                                           vk::PhysicalDeviceMaintenance3Properties>();
  const vk::PhysicalDeviceLimits& limits =
      chain.get<vk::PhysicalDeviceProperties2>().properties.limits;
  const vk::PhysicalDeviceFeatures features = device.getFeatures();
  bool float_atomics = false;
  if (offers(device.enumerateDeviceExtensionProperties(), "VK_EXT_shader_atomic_float")) {
    using Atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT;
    float_atomics = device.getFeatures2<vk::PhysicalDeviceFeatures2, Atomics>()
                        .get<Atomics>()
                        .shaderBufferFloat32AtomicAdd != 0;
  }
  return {
      .storage_buffer_bytes = limits.maxStorageBufferRange,
      .allocation_bytes =
          chain.get<vk::PhysicalDeviceMaintenance3Properties>().maxMemoryAllocationSize,
      .texel_buffer_elements = limits.maxTexelBufferElements,
      .shared_memory_bytes = limits.maxComputeSharedMemorySize,
      .workgroup_invocations = limits.maxComputeWorkGroupInvocations,
      .workgroup_count = limits.maxComputeWorkGroupCount[0],
      .framebuffer_side = std::min(limits.maxFramebufferWidth, limits.maxFramebufferHeight),
      .colour_attachments =
          std::min(limits.maxColorAttachments, limits.maxFragmentOutputAttachments),
      .point_size = features.largePoints ? static_cast<std::uint32_t>(limits.pointSizeRange[1]) : 1,
      .float64 = features.shaderFloat64 != 0,
      .float_atomics = float_atomics,
  };
}

std::uint64_t largest_heap_bytes(const vk::raii::PhysicalDevice& device) {
  using Budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT;
  Budget budget;
  if (offers(device.enumerateDeviceExtensionProperties(), "VK_EXT_memory_budget"))
    budget =
        device.getMemoryProperties2<vk::PhysicalDeviceMemoryProperties2, Budget>().get<Budget>();
  const vk::PhysicalDeviceMemoryProperties memory = device.getMemoryProperties();
  std::uint64_t bytes = 0;
  for (std::uint32_t i = 0; i < memory.memoryHeapCount; ++i) {
    if (memory.memoryHeaps[i].flags & vk::MemoryHeapFlagBits::eDeviceLocal)
      bytes = std::max(bytes, usable_heap_bytes(memory.memoryHeaps[i].size, budget.heapBudget[i]));
  }
  return bytes;
}

DeviceInfo describe(const vk::raii::PhysicalDevice& device) {
  const vk::PhysicalDeviceProperties properties = device.getProperties();
  DeviceInfo info{
      .name = properties.deviceName.data(),
      .kind = kind_of(properties.deviceType),
      .vulkan_version = fmt::format("{}.{}", VK_API_VERSION_MAJOR(properties.apiVersion),
                                    VK_API_VERSION_MINOR(properties.apiVersion)),
      .software = properties.deviceType == vk::PhysicalDeviceType::eCpu,
  };
  if (properties.apiVersion < VK_API_VERSION_1_1) {
    info.obstacle = "its driver is older than Vulkan 1.1";
    return info;
  }
  const std::optional<std::uint32_t> family = best_queue_family(device);
  if (!family) {
    info.obstacle = "it has no compute queue";
    return info;
  }
  info.driver = fmt::format("version {:#x}", properties.driverVersion);
  if (offers(device.enumerateDeviceExtensionProperties(), "VK_KHR_driver_properties")) {
    using Driver = vk::PhysicalDeviceDriverProperties;
    const Driver driver =
        device.getProperties2<vk::PhysicalDeviceProperties2, Driver>().get<Driver>();
    info.driver = fmt::format("{} {}", driver.driverName.data(), driver.driverInfo.data());
  }
  using Subgroups = vk::PhysicalDeviceSubgroupProperties;
  const Subgroups subgroups =
      device.getProperties2<vk::PhysicalDeviceProperties2, Subgroups>().get<Subgroups>();
  info.subgroup_size = subgroups.subgroupSize;
  info.fragment_quads = (subgroups.supportedStages & vk::ShaderStageFlagBits::eFragment) &&
                        (subgroups.supportedOperations & vk::SubgroupFeatureFlagBits::eQuad);
  info.compute_shuffles = (subgroups.supportedStages & vk::ShaderStageFlagBits::eCompute) &&
                          (subgroups.supportedOperations & vk::SubgroupFeatureFlagBits::eShuffle);
  info.memory_bytes = largest_heap_bytes(device);
  if (info.software) {
    // It reports a token heap, but allocates from the host's memory.
    info.memory_bytes = host_memory_bytes();
  }
  const auto supported = [&](vk::FormatFeatureFlagBits feature) {
    return static_cast<bool>(
        device.getFormatProperties(vk::Format::eR32G32B32A32Sfloat).optimalTilingFeatures &
        device.getFormatProperties(vk::Format::eR32G32Sfloat).optimalTilingFeatures & feature);
  };
  // The kernels' tables are planned for 8-bit filter weights, and Vulkan promises only 4.
  info.float_filtering = supported(vk::FormatFeatureFlagBits::eSampledImageFilterLinear) &&
                         properties.limits.subTexelPrecisionBits >= 8;
  info.float_blending = supported(vk::FormatFeatureFlagBits::eColorAttachmentBlend);
  info.limits = limits_of(device);
  if (!(device.getQueueFamilyProperties()[*family].queueFlags & vk::QueueFlagBits::eGraphics)) {
    info.float_blending = false;
    info.limits.point_size = 0;
  }
  return info;
}

}  // namespace

const SharedLibrary& vulkan_loader() {
  static const SharedLibrary loader(
      library_file("vulkan", 1), "Vulkan is not installed",
      "install it with your GPU's driver or, to run without a GPU, with Mesa's lavapipe (Debian: "
      "apt install mesa-vulkan-drivers); --gridder cpu needs neither");
  return loader;
}

Instance::Instance(bool validate, const std::vector<std::string>& more_extensions)
    : context_(reinterpret_cast<PFN_vkGetInstanceProcAddr>(
          vulkan_loader().symbol("vkGetInstanceProcAddr"))) {
  const vk::ApplicationInfo application{.pApplicationName = "uvsplat",
                                        .apiVersion = VK_API_VERSION_1_1};
  vk::InstanceCreateInfo create{.pApplicationInfo = &application};
  std::vector<const char*> extensions;
  const auto synchronization = vk::ValidationFeatureEnableEXT::eSynchronizationValidation;
  const vk::ValidationFeaturesEXT features{.enabledValidationFeatureCount = 1,
                                           .pEnabledValidationFeatures = &synchronization};
  if (validate) {
    extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    create.pNext = &features;
    create.enabledLayerCount = 1;
    create.ppEnabledLayerNames = &validation_layer;
  }
  for (const std::string& name : more_extensions) extensions.push_back(name.c_str());
  try {
    // Without this, the loader hides drivers that are layered on another API, such as MoltenVK.
    constexpr const char* portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    if (offers(context_.enumerateInstanceExtensionProperties(), portability)) {
      extensions.push_back(portability);
      create.flags = vk::InstanceCreateFlagBits::eEnumeratePortabilityKHR;
    }
    create.enabledExtensionCount = static_cast<std::uint32_t>(extensions.size());
    create.ppEnabledExtensionNames = extensions.data();
    instance_ = context_.createInstance(create);
    devices_ = instance_.enumeratePhysicalDevices();
  } catch (const vk::LayerNotPresentError&) {
    throw ResourceError(
        "the Vulkan validation layers are missing (Debian: apt install vulkan-validationlayers)");
  } catch (const vk::SystemError&) {
    throw ResourceError(no_driver);
  }
  if (devices_.empty()) throw ResourceError(no_driver);
  if (!validate) return;
  using Severity = vk::DebugUtilsMessageSeverityFlagBitsEXT;
  messenger_ = instance_.createDebugUtilsMessengerEXT(
      {.messageSeverity = Severity::eWarning | Severity::eError,
       .messageType = vk::DebugUtilsMessageTypeFlagBitsEXT::eValidation,
       // Later headers give it the C++ types.
       .pfnUserCallback =
           reinterpret_cast<decltype(vk::DebugUtilsMessengerCreateInfoEXT::pfnUserCallback)>(
               report)});
}

std::vector<DeviceInfo> Instance::describe_devices() const {
  std::vector<DeviceInfo> infos;
  for (const vk::raii::PhysicalDevice& device : devices_) {
    infos.push_back(describe(device));
    infos.back().index = static_cast<int>(infos.size()) - 1;
  }
  return infos;
}

std::uint32_t find_queue_family(const vk::raii::PhysicalDevice& device, const DeviceInfo& info,
                                bool for_window) {
  if (for_window && info.limits.point_size == 0) {
    throw DeviceError(fmt::format(
        "the viewer cannot run on {}, as it has no graphics queue; choose another device with "
        "--device, or use 'uvsplat image'",
        info.name));
  }
  return best_queue_family(device).value_or(0);
}

std::vector<const char*> required_extensions(const vk::raii::PhysicalDevice& device) {
  // We use nothing that the subset may lack, such as events, swizzles, triangle fans or 2D views of
  // volumes. Our vertex strides are multiples of 4, as Metal needs.
  constexpr const char* subset = "VK_KHR_portability_subset";
  if (offers(device.enumerateDeviceExtensionProperties(), subset)) return {subset};
  return {};
}

std::vector<DeviceInfo> list_devices() {
  return Instance(false).describe_devices();
}

int validation_message_count() {
  return validation_messages;
}

void throw_device_error(const vk::SystemError& error, std::string_view action) {
  const bool memory = error.code() == vk::Result::eErrorOutOfDeviceMemory ||
                      error.code() == vk::Result::eErrorOutOfHostMemory;
  if (memory) {
    throw DeviceError(fmt::format(
        "the device ran out of memory while {}; use a smaller --size or less data", action));
  }
  if (error.code() == vk::Result::eErrorDeviceLost) {
    throw DeviceError(fmt::format(
        "the device was lost while {}; run again, or choose another with --device", action));
  }
  throw DeviceError(
      fmt::format("the device failed while {} (Vulkan error {}); update its driver, or choose "
                  "another with --device",
                  action, error.code().value()));
}

}  // namespace uvsplat::gpu
