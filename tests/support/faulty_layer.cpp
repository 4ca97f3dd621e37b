// A Vulkan layer that makes a driver pose as another kind, or fail. The environment sets it up:
//
//   POSE            Any of "gpu" (a discrete one), "compute" (no graphics queue) and "portability".
//   START_AFTER     So many devices start, and no more.
//   ALLOCATE_AFTER  So many allocations succeed, and no more.
//   MAX_ALLOCATION  An allocation of more bytes fails.
//   LOSE_AFTER      The device that makes the next submission is lost. Later devices work.
//   LOSE_IN_WAIT    If set, that submission succeeds, and the next wait tells of the loss.
//   SPOIL_AFTER     After so many draws and dispatches, a thirtieth of each is silently left out.
//   CALL_LOG        A file that gets a letter for each instance, device, allocation and submission.

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include <vulkan/vk_layer.h>
#include <vulkan/vulkan_beta.h>

namespace {

/// The function that comes after one of ours. Every instance and device has the same chain.
template <auto own>
decltype(own) next = nullptr;

PFN_vkGetInstanceProcAddr next_instance_function = nullptr;
PFN_vkGetDeviceProcAddr next_device_function = nullptr;
std::atomic<bool> hides_devices = false;
/// The dispatch table that the lost device shares with its queue.
std::atomic<void*> lost_table = nullptr;

void* table_of(void* handle) {
  return *static_cast<void**>(handle);
}

bool poses_as(std::string_view kind) {
  const char* text = std::getenv("POSE");
  return text != nullptr && std::string_view(text).find(kind) != std::string_view::npos;
}

long limit_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? LONG_MAX : std::strtol(text, nullptr, 10);
}

void log_call(char letter) {
  if (const char* path = std::getenv("CALL_LOG")) std::ofstream(path, std::ios::app) << letter;
}

/// The loader's link to the next layer, in a create-info's chain.
template <class Link>
Link& find_link(const void* chain, VkStructureType type) {
  auto* link = static_cast<Link*>(const_cast<void*>(chain));
  while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
    link = const_cast<Link*>(static_cast<const Link*>(link->pNext));
  return *link;
}

VkResult list_devices(VkInstance instance, std::uint32_t* count, VkPhysicalDevice* devices) {
  if (!hides_devices) return next<list_devices>(instance, count, devices);
  *count = 0;
  return VK_SUCCESS;
}

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  next<get_properties>(device, properties);
  if (poses_as("gpu")) properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

void get_properties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* properties) {
  next<get_properties2>(device, properties);
  if (poses_as("gpu")) properties->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  constexpr int subset_properties = 1000163001;  // Its name needs VK_ENABLE_BETA_EXTENSIONS.
  for (auto* part = static_cast<VkBaseOutStructure*>(properties->pNext); part; part = part->pNext) {
    if (part->sType != subset_properties) continue;
    reinterpret_cast<VkPhysicalDevicePortabilitySubsetPropertiesKHR*>(part)
        ->minVertexInputBindingStrideAlignment = 4;
  }
}

void get_queues(VkPhysicalDevice device, std::uint32_t* count, VkQueueFamilyProperties* families) {
  next<get_queues>(device, count, families);
  for (std::uint32_t i = 0; families && poses_as("compute") && i < *count; ++i)
    families[i].queueFlags &= ~VK_QUEUE_GRAPHICS_BIT;
}

VkResult list_extensions(VkPhysicalDevice device, const char* layer, std::uint32_t* count,
                         VkExtensionProperties* extensions) {
  if (layer || !poses_as("portability"))
    return next<list_extensions>(device, layer, count, extensions);
  std::uint32_t own = 0;
  next<list_extensions>(device, nullptr, &own, nullptr);
  std::vector<VkExtensionProperties> all(own + 1, {VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME, 1});
  next<list_extensions>(device, nullptr, &own, all.data());
  *count = extensions ? std::min(*count, own + 1) : own + 1;
  if (extensions) std::copy_n(all.begin(), *count, extensions);
  return *count > own ? VK_SUCCESS : VK_INCOMPLETE;
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info,
                  const VkAllocationCallbacks* allocator, VkDeviceMemory* memory) {
  static std::atomic<long> left = limit_in("ALLOCATE_AFTER");
  log_call('a');
  const auto max_bytes = static_cast<VkDeviceSize>(limit_in("MAX_ALLOCATION"));
  if (left-- <= 0 || info->allocationSize > max_bytes) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return next<allocate>(device, info, allocator, memory);
}

VkResult wait_for_queue(VkQueue queue) {
  return table_of(queue) == lost_table ? VK_ERROR_DEVICE_LOST : next<wait_for_queue>(queue);
}

VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* work, VkFence fence) {
  static std::atomic<long> left = limit_in("LOSE_AFTER");
  log_call('s');
  if (table_of(queue) == lost_table) return VK_ERROR_DEVICE_LOST;
  if (left-- != 0) return next<submit>(queue, count, work, fence);
  const bool later = std::getenv("LOSE_IN_WAIT") != nullptr;
  if (later) next<submit>(queue, count, work, fence);
  // A lost device does no more work, so its objects can be destroyed.
  next<wait_for_queue>(queue);
  lost_table = table_of(queue);
  return later ? VK_SUCCESS : VK_ERROR_DEVICE_LOST;
}

VkResult wait_for_fences(VkDevice device, std::uint32_t count, const VkFence* fences, VkBool32 all,
                         std::uint64_t timeout) {
  if (table_of(device) == lost_table) return VK_ERROR_DEVICE_LOST;
  return next<wait_for_fences>(device, count, fences, all, timeout);
}

VkResult fence_status(VkDevice device, VkFence fence) {
  return table_of(device) == lost_table ? VK_ERROR_DEVICE_LOST : next<fence_status>(device, fence);
}

void destroy_device(VkDevice device, const VkAllocationCallbacks* allocator) {
  if (table_of(device) == lost_table) lost_table = nullptr;
  next<destroy_device>(device, allocator);
}

std::uint32_t spoil(std::uint32_t count) {
  static std::atomic<long> left = limit_in("SPOIL_AFTER");
  return left-- > 0 ? count : count - (count + 29) / 30;
}

void draw(VkCommandBuffer buffer, std::uint32_t vertices, std::uint32_t instances,
          std::uint32_t first_vertex, std::uint32_t first_instance) {
  if (poses_as("compute")) std::abort();
  next<draw>(buffer, instances == 1 ? spoil(vertices) : vertices,
             instances == 1 ? 1 : spoil(instances), first_vertex, first_instance);
}

void dispatch(VkCommandBuffer buffer, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  const std::uint32_t spoilt = spoil(x);
  next<dispatch>(buffer, spoilt == 0 ? x : spoilt, y, z);
}

struct Hook {
  PFN_vkVoidFunction own;
  void (*link)(PFN_vkVoidFunction);
};
using Hooks = std::map<std::string_view, Hook>;

template <auto own>
Hook hook() {
  return {reinterpret_cast<PFN_vkVoidFunction>(own),
          [](PFN_vkVoidFunction real) { next<own> = reinterpret_cast<decltype(own)>(real); }};
}

const Hooks instance_hooks{{"vkEnumeratePhysicalDevices", hook<list_devices>()},
                           {"vkGetPhysicalDeviceProperties", hook<get_properties>()},
                           {"vkGetPhysicalDeviceProperties2", hook<get_properties2>()},
                           {"vkGetPhysicalDeviceQueueFamilyProperties", hook<get_queues>()},
                           {"vkEnumerateDeviceExtensionProperties", hook<list_extensions>()}};
const Hooks device_hooks{{"vkAllocateMemory", hook<allocate>()},
                         {"vkQueueSubmit", hook<submit>()},
                         {"vkQueueWaitIdle", hook<wait_for_queue>()},
                         {"vkWaitForFences", hook<wait_for_fences>()},
                         {"vkGetFenceStatus", hook<fence_status>()},
                         {"vkDestroyDevice", hook<destroy_device>()},
                         {"vkCmdDraw", hook<draw>()},
                         {"vkCmdDispatch", hook<dispatch>()}};

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* instance) {
  log_call('i');
  auto& link = find_link<VkLayerInstanceCreateInfo>(info->pNext,
                                                    VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  next_instance_function = link.u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link.u.pLayerInfo = link.u.pLayerInfo->pNext;
  const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
      next_instance_function(nullptr, "vkCreateInstance"))(info, allocator, instance);
  if (result != VK_SUCCESS) return result;
  for (const auto& [name, one] : instance_hooks)
    one.link(next_instance_function(*instance, std::string(name).c_str()));
  hides_devices = poses_as("portability") &&
                  (info->flags & VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR) == 0;
  return result;
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device) {
  static std::atomic<long> left = limit_in("START_AFTER");
  log_call('d');
  if (left-- <= 0) return VK_ERROR_INITIALIZATION_FAILED;
  const std::span enabled(info->ppEnabledExtensionNames, info->enabledExtensionCount);
  constexpr std::string_view subset = VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME;
  if (poses_as("portability") && std::count(enabled.begin(), enabled.end(), subset) == 0)
    return VK_ERROR_INITIALIZATION_FAILED;
  auto& link =
      find_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const VkLayerDeviceLink& after = *link.u.pLayerInfo;
  link.u.pLayerInfo = after.pNext;
  next_device_function = after.pfnNextGetDeviceProcAddr;
  const VkResult result = reinterpret_cast<PFN_vkCreateDevice>(after.pfnNextGetInstanceProcAddr(
      nullptr, "vkCreateDevice"))(physical, info, allocator, device);
  if (result != VK_SUCCESS) return result;
  for (const auto& [name, one] : device_hooks)
    one.link(next_device_function(*device, std::string(name).c_str()));
  return result;
}

PFN_vkVoidFunction device_function(VkDevice device, const char* function) {
  const std::string_view name = function;
  if (name == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(device_function);
  return device_hooks.contains(name) ? device_hooks.at(name).own
                                     : next_device_function(device, function);
}

PFN_vkVoidFunction instance_function(VkInstance instance, const char* function) {
  const std::string_view name = function;
  if (name == "vkGetInstanceProcAddr")
    return reinterpret_cast<PFN_vkVoidFunction>(instance_function);
  if (name == "vkCreateInstance") return reinterpret_cast<PFN_vkVoidFunction>(create_instance);
  if (name == "vkCreateDevice") return reinterpret_cast<PFN_vkVoidFunction>(create_device);
  return instance_hooks.contains(name) ? instance_hooks.at(name).own
                                       : next_instance_function(instance, function);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* version) {
  version->loaderLayerInterfaceVersion = 2;
  version->pfnGetInstanceProcAddr = instance_function;
  version->pfnGetDeviceProcAddr = device_function;
  return VK_SUCCESS;
}
