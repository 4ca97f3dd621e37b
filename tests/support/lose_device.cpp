// It stands in front of Vulkan's loader, and reports a lost device after LOSE_AFTER submissions.

#include <atomic>
#include <cstdlib>
#include <string_view>

#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

namespace {

PFN_vkGetDeviceProcAddr real_device_function = nullptr;
PFN_vkQueueSubmit real_submit = nullptr;

VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* work, VkFence fence) {
  static std::atomic<long> left = [] {
    const char* text = std::getenv("LOSE_AFTER");
    return text == nullptr ? 0 : std::strtol(text, nullptr, 10);
  }();
  return left-- > 0 ? real_submit(queue, count, work, fence) : VK_ERROR_DEVICE_LOST;
}

PFN_vkVoidFunction device_function(VkDevice device, const char* name) {
  const PFN_vkVoidFunction real = real_device_function(device, name);
  if (std::string_view(name) == "vkGetDeviceProcAddr")
    return reinterpret_cast<PFN_vkVoidFunction>(device_function);
  if (std::string_view(name) != "vkQueueSubmit") return real;
  real_submit = reinterpret_cast<PFN_vkQueueSubmit>(real);
  return reinterpret_cast<PFN_vkVoidFunction>(submit);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
  const PFN_vkVoidFunction real = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr"))(instance, name);
  if (std::string_view(name) != "vkGetDeviceProcAddr") return real;
  real_device_function = reinterpret_cast<PFN_vkGetDeviceProcAddr>(real);
  return reinterpret_cast<PFN_vkVoidFunction>(device_function);
}
