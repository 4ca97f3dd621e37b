#include "cli/devices_report.hpp"

#include <nlohmann/json.hpp>

namespace uvsplat::cli {
namespace {

using CheckJson = nlohmann::ordered_json;

CheckJson device_json(const gpu::DeviceInfo& device) {
  const gpu::DeviceLimits& limits = device.limits;
  return {{"name", device.name},
          {"kind", device.kind},
          {"driver", device.driver},
          {"vulkan_version", device.vulkan_version},
          {"memory_bytes", device.memory_bytes},
          {"subgroup_size", device.subgroup_size},
          {"graphics_queue", limits.point_size > 0},
          {"fragment_quads", device.fragment_quads},
          {"compute_shuffles", device.compute_shuffles},
          {"float_filtering", device.float_filtering},
          {"float_blending", device.float_blending},
          {"limits",
           {{"storage_buffer_bytes", limits.storage_buffer_bytes},
            {"allocation_bytes", limits.allocation_bytes},
            {"texel_buffer_elements", limits.texel_buffer_elements},
            {"shared_memory_bytes", limits.shared_memory_bytes},
            {"workgroup_invocations", limits.workgroup_invocations},
            {"workgroup_count", limits.workgroup_count},
            {"framebuffer_side", limits.framebuffer_side},
            {"colour_attachments", limits.colour_attachments},
            {"point_size", limits.point_size},
            {"float64", limits.float64},
            {"float_atomics", limits.float_atomics}}}};
}

CheckJson result_json(const check::Result& result) {
  CheckJson json{{"check", result.check},
                 {"gridder", result.gridder.empty() ? CheckJson() : CheckJson(result.gridder)},
                 {"status", name_of(result.status)},
                 {"message", result.message.empty() ? CheckJson() : CheckJson(result.message)},
                 {"seconds", result.seconds}};
  for (const check::Error& error : result.errors)
    json["errors"][std::string(error.name)] = {{"value", error.value}, {"limit", error.limit}};
  if (const auto& speed = result.speed) {
    json["speed"] = {{"start_s", speed->start_s},
                     {"prepare_s_per_sample", speed->prepare_s},
                     {"download_s_per_pixel", speed->download_s},
                     {"samples_per_s", speed->samples_per_s},
                     {"pixels_per_s", speed->pixels_per_s}};
  }
  return json;
}

}  // namespace

std::string check_json(const check::Report& report) {
  CheckJson json{{"format_version", 1},
                 {"uvsplat_version", UVSPLAT_VERSION},
                 {"finished", report.finished},
                 {"failures", report.count(check::Status::failed)},
                 {"speeds_kept", report.speeds_kept},
                 {"processor", {{"name", report.processor}, {"cores", report.cores}}},
                 {"device", device_json(report.device)},
                 {"settings",
                  {{"strict", report.options.strict},
                   {"as_gpu", report.options.as_gpu},
                   {"validate", report.options.validate}}}};
  for (const check::Result& result : report.results) json["results"].push_back(result_json(result));
  return json.dump(2, ' ', false, CheckJson::error_handler_t::replace) + "\n";
}

}  // namespace uvsplat::cli
