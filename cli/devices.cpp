#include <algorithm>

#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/devices_report.hpp"
#include "compute/registry.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/options/imaging_flags.hpp"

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
    text +=
        limits.point_size == 0
            ? summary_line("  Graphics", "no graphics queue")
            : summary_line("  Graphics",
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

void list_all(Console& console) {
  console.result(describe_others());
  const std::vector<gpu::DeviceInfo> devices = gpu::list_devices();
  const bool any_usable =
      std::ranges::any_of(devices, [](const auto& one) { return one.obstacle.empty(); });
  const int chosen = any_usable ? gpu::choose_device(devices, "").index : -1;
  for (const gpu::DeviceInfo& device : devices) {
    console.result(fmt::format("\n{}", describe(device, device.index == chosen)));
  }
}

struct DevicesRequest {
  bool checks = false;
  gpu::DeviceOptions device;
  std::filesystem::path report;
};

std::string result_line(const check::Result& result) {
  std::string details = result.message;
  for (const check::Error& error : result.errors) {
    details += fmt::format("{}{} {:.1e}", details.empty() ? "" : ", ", error.name, error.value);
    if (!error.passes()) details += fmt::format(" (over {:g})", error.limit);
  }
  if (const auto& speed = result.speed) {
    details = fmt::format("{:.1f} million samples/s, {:.1f} million pixels/s, {:.2f} s to start",
                          speed->samples_per_s / 1e6, speed->pixels_per_s / 1e6, speed->start_s);
  }
  return fmt::format("{:<9}{:<11}{:<21}{}\n", name_of(result.status), result.gridder, result.check,
                     details);
}

void run_check(const DevicesRequest& request, Console& console) {
  using check::Status;
  const std::filesystem::path path = request.report.empty() ? "uvsplat-check.json" : request.report;
  check_writable(path);
  const check::Report report = check::check_device(
      with_environment(request.device), console.context(), [&](const check::Report& so_far) {
        if (so_far.results.back().status != Status::running)
          return console.result(result_line(so_far.results.back()));
        if (so_far.results.size() == 1) console.result(describe(so_far.device, false) + "\n");
        // A driver that crashes or hangs then leaves a report that says where.
        write_text_file(path, check_json(so_far));
      });
  write_text_file(path, check_json(report));
  if (!report.speeds_kept) console.warning("the speeds could not be kept for --gridder auto");
  const int failures = report.count(Status::failed);
  console.result(fmt::format("\n{} passed, {} failed, {} skipped. Wrote {}\n",
                             report.count(Status::passed), failures, report.count(Status::skipped),
                             path.string()));
  if (failures == 0) return;
  throw ResourceError(fmt::format("{} failed {}; attach {} to a bug report", report.device.name,
                                  counted(failures, "check"), path.string()));
}

}  // namespace

Command devices_command() {
  const auto request = std::make_shared<DevicesRequest>();
  const std::vector<FlagGroup> groups{
      {"Check",
       {{"check", "", "Test and time one device, within a minute", turn_on(request->checks)},
        device_flag(request->device.selector),
        {"report", "FILE", "Where the results go (default: uvsplat-check.json)",
         store(request->report)}}}};
  return {.name = "devices",
          .summary = "List the devices and their gridders, or check one",
          .groups = groups,
          .examples =
              "Examples:\n"
              "  uvsplat devices\n"
              "  uvsplat devices --check",
          .run = [request](const Invocation& /*invocation*/, Console& console) {
            if (request->checks) return run_check(*request, console);
            require(request->device.selector.empty() && request->report.empty(),
                    "--device and --report are for --check; add it, or leave them out");
            list_all(console);
          }};
}

}  // namespace uvsplat::cli
