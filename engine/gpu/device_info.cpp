#include "engine/gpu/device_info.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat::gpu {
namespace {

int preference(const DeviceInfo& device) {
  if (!device.obstacle.empty()) return 0;
  if (device.software) return 1;
  // A GPU that cannot draw still runs the compute gridders.
  return (device.float_blending ? 4 : 2) + (device.kind == "discrete GPU" ? 1 : 0);
}

bool matches(const DeviceInfo& device, const std::string& selector) {
  if (selector.find_first_not_of("0123456789") == std::string::npos) {
    return selector == std::to_string(device.index);
  }
  // Mesa's software Vulkan driver is known as lavapipe, but calls its device llvmpipe.
  const std::string wanted = lower_case(selector);
  return lower_case(device.name).find(wanted == "lavapipe" ? "llvmpipe" : wanted) !=
         std::string::npos;
}

}  // namespace

bool may_have_hardware() {
  // A layer may present a GPU that has no node here.
  const char* layers = std::getenv("VK_INSTANCE_LAYERS");
  if (layers != nullptr && *layers != '\0') return true;
  // Mesa's and AMD's drivers, Nvidia's, Tegra, Windows' subsystem, Mali, Adreno and a Mac's.
  constexpr std::array nodes{"/dev/dri",
                             "/dev/nvidiactl",
                             "/dev/nvmap",
                             "/dev/dxg",
                             "/dev/mali0",
                             "/dev/kgsl-3d0",
                             "/System/Library/Frameworks/Metal.framework"};
  std::error_code ignored;
  return std::ranges::any_of(
      nodes, [&](const char* node) { return std::filesystem::exists(node, ignored); });
}

const DeviceInfo& choose_device(const std::vector<DeviceInfo>& devices,
                                const std::string& selector) {
  const auto chosen =
      selector.empty()
          ? std::ranges::max_element(devices, {}, preference)
          : std::ranges::find_if(devices, [&](const auto& one) { return matches(one, selector); });
  if (chosen == devices.end()) {
    std::string choices;
    for (const DeviceInfo& device : devices) {
      choices += fmt::format("{}{} ({})", choices.empty() ? "" : ", ", device.index, device.name);
    }
    throw ResourceError(
        fmt::format("no device matches --device {}; choose from {}", printable(selector), choices));
  }
  if (!chosen->obstacle.empty()) {
    throw ResourceError(
        fmt::format("{} cannot be used, as {}; update it, or choose another with --device",
                    chosen->name, chosen->obstacle));
  }
  return *chosen;
}

}  // namespace uvsplat::gpu
