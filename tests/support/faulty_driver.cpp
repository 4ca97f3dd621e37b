// It stands in front of Vulkan's loader. It reports a lost device after LOSE_AFTER submissions.
// After SPOIL_AFTER draws and dispatches, it silently leaves out a thirtieth of each.

#include <atomic>
#include <climits>
#include <cstdlib>
#include <string_view>

#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

namespace {

PFN_vkGetDeviceProcAddr real_device_function = nullptr;
PFN_vkQueueSubmit real_submit = nullptr;
PFN_vkCmdDraw real_draw = nullptr;
PFN_vkCmdDispatch real_dispatch = nullptr;

long calls_before(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? LONG_MAX : std::strtol(text, nullptr, 10);
}

VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* work, VkFence fence) {
  static std::atomic<long> left = calls_before("LOSE_AFTER");
  return left-- > 0 ? real_submit(queue, count, work, fence) : VK_ERROR_DEVICE_LOST;
}

std::uint32_t spoil(std::uint32_t count) {
  static std::atomic<long> left = calls_before("SPOIL_AFTER");
  return left-- > 0 ? count : count - (count + 29) / 30;
}

void draw(VkCommandBuffer buffer, std::uint32_t vertices, std::uint32_t instances,
          std::uint32_t first_vertex, std::uint32_t first_instance) {
  real_draw(buffer, instances == 1 ? spoil(vertices) : vertices,
            instances == 1 ? 1 : spoil(instances), first_vertex, first_instance);
}

void dispatch(VkCommandBuffer buffer, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  const std::uint32_t spoilt = spoil(x);
  real_dispatch(buffer, spoilt == 0 ? x : spoilt, y, z);
}

template <class Function>
PFN_vkVoidFunction intercept(Function own, Function& kept, PFN_vkVoidFunction real) {
  kept = reinterpret_cast<Function>(real);
  return reinterpret_cast<PFN_vkVoidFunction>(own);
}

PFN_vkVoidFunction device_function(VkDevice device, const char* function) {
  const PFN_vkVoidFunction real = real_device_function(device, function);
  const std::string_view name = function;
  if (name == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(device_function);
  if (name == "vkQueueSubmit") return intercept(submit, real_submit, real);
  if (name == "vkCmdDraw") return intercept(draw, real_draw, real);
  if (name == "vkCmdDispatch") return intercept(dispatch, real_dispatch, real);
  return real;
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
