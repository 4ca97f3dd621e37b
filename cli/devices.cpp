#include <algorithm>

#include <fmt/core.h>

#include "cli/command.hpp"
#include "compute/registry.hpp"
#include "engine/core/units.hpp"

namespace uvsplat::cli {
namespace {

std::string describe(const gpu::DeviceInfo& device, bool is_default) {
  const gpu::DeviceLimits& limits = device.limits;
  const auto yes = [](bool supported) { return supported ? "yes" : "no"; };
  const auto bytes = [](std::uint64_t count) { return format_bytes(static_cast<double>(count)); };
  std::string text =
      fmt::format("Device {}: {}{}\n", device.index, device.name, is_default ? " (default)" : "");
  text +=
      summary_line("  Kind", device.software ? "software driver, running on the CPU" : device.kind);
  text += summary_line("  Driver", "{}, Vulkan {}", device.driver, device.vulkan_version);
  if (device.obstacle.empty()) {
    text += summary_line("  Memory", "{}; {} in one binding", bytes(device.memory_bytes),
                         bytes(limits.storage_buffer_bytes));
    text += summary_line("  Graphics",
                         "framebuffer {0} x {0}, {1} attachments, points up to {2} pixels",
                         limits.framebuffer_side, limits.colour_attachments, limits.point_size);
    text += summary_line("  Compute", "{} invocations, subgroups of {}, {} shared",
                         limits.workgroup_invocations, device.subgroup_size,
                         bytes(limits.shared_memory_bytes));
    text += summary_line("  Floats", "blending {}, filtering {}, atomics {}, float64 {}",
                         yes(device.float_blending), yes(device.float_filtering),
                         yes(limits.float_atomics), yes(limits.float64));
  }
  for (const GridderEntry& gridder : gridders()) {
    if (!gridder.uses_vulkan()) continue;
    const std::string obstacle = gridder.obstacle(device);
    text += summary_line(
        &gridder == &gridders().front() ? "  Gridders" : "",
        fmt::format("{}: {}", gridder.name, obstacle.empty() ? "yes" : "no, as " + obstacle));
  }
  return text;
}

std::string describe_others() {
  std::string text = "Without Vulkan\n";
  for (const GridderEntry& gridder : gridders()) {
    if (gridder.uses_vulkan()) continue;
    const std::string obstacle = why_unavailable(gridder);
    text += summary_line(
        fmt::format("  {}", gridder.name),
        obstacle.empty() ? "yes, on " + gridder.start({})->device_name() : "no: " + obstacle);
  }
  return text;
}

void run_devices(const Invocation& /*invocation*/, Console& console) {
  console.result(describe_others());
  const std::vector<gpu::DeviceInfo> devices = gpu::list_devices();
  const bool any_usable =
      std::ranges::any_of(devices, [](const auto& one) { return one.obstacle.empty(); });
  const int chosen = any_usable ? gpu::choose_device(devices, "").index : -1;
  for (const gpu::DeviceInfo& device : devices) {
    console.result(fmt::format("\n{}", describe(device, device.index == chosen)));
  }
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .summary = "List the devices, and the gridders that each can run",
          .run = run_devices};
}

}  // namespace uvsplat::cli
