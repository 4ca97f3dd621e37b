#include "cli/image_report.hpp"

#include <nlohmann/json.hpp>

#include "engine/core/units.hpp"

namespace uvsplat::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

Json names_of(const std::vector<std::filesystem::path>& paths) {
  Json names = Json::array();
  for (const std::filesystem::path& path : paths) names.push_back(path.string());
  return names;
}

Json samples_json(const SampleCounts& counts) {
  Json dropped;
  for (std::size_t i = 0; i < drop_reason_count; ++i) {
    dropped[std::string(key_of(static_cast<DropReason>(i)))] = counts.dropped[i];
  }
  return {{"kept", counts.kept}, {"dropped", dropped}};
}

Json plan_json(const ImagingReport& report) {
  const ImagingPlan& plan = report.plan;
  if (!report.method.empty())
    return {{"epsilon", plan.epsilon}, {"predicted_error", plan.predicted_error}};
  return {{"epsilon", plan.epsilon},
          {"predicted_error", plan.predicted_error},
          {"support", plan.kernel.support},
          {"grid_width", plan.grid_width},
          {"grid_height", plan.grid_height},
          {"w_planes", plan.planes.count()},
          {"kernel", name_of(plan.kernel.shape).name},
          {"kernel_lookup", name_of(plan.lookup)}};
}

Json image_json(const ImagingReport& report) {
  const ImageGeometry& geometry = report.plan.geometry;
  Json image{{"width", geometry.width},
             {"height", geometry.height},
             {"scale_arcsec", geometry.scale_rad / arcsec_rad}};
  if (report.image) {
    image["peak_jy"] = report.image->peak;
    image["peak_x"] = report.image->peak_x;
    image["peak_y"] = report.image->peak_y;
    image["rms_jy"] = report.image->rms;
  }
  return image;
}

Json clean_json(const CleanOutcome& clean) {
  return {{"deconvolver", clean.deconvolver},          {"stop_reason", report_key(clean.stop)},
          {"components", clean.kept.components},       {"major_cycles", clean.kept.cycle},
          {"model_flux_jy", clean.kept.model_flux_jy}, {"residual_rms_jy", clean.residual_rms_jy}};
}

}  // namespace

std::string report_json(const ImagingOptions& options, const ImagingReport& report,
                        const Console& console) {
  Json json{{"format_version", format_version},
            {"uvsplat_version", UVSPLAT_VERSION},
            {"command", options.command_line},
            {"inputs", names_of(options.data.inputs)},
            {"outputs", options.dry_run ? Json::array() : names_of(report.outputs)},
            {"device", report.device},
            {"gridder", report.gridder},
            {"weighting", describe_scheme(options.weighting)},
            {"samples", samples_json(report.counts)},
            {"plan", plan_json(report)},
            {"image", image_json(report)}};
  if (const auto count = report.compressed_samples) {
    json["compression"] = {
        {"samples", *count},
        {"ratio", static_cast<double>(report.counts.kept) / static_cast<double>(*count)}};
  }
  if (const auto& beam = report.beam) {
    json["beam"] = {{"major_arcsec", beam->major_rad / arcsec_rad},
                    {"minor_arcsec", beam->minor_rad / arcsec_rad},
                    {"position_angle_deg", beam->position_angle_rad / degree_rad}};
  }
  if (report.clean) json["clean"] = clean_json(*report.clean);
  if (const auto& check = report.verification) {
    json["verify"] = {{"pixels", check->pixels}, {"error", check->error}};
  }
  json["seconds"]["total"] = console.elapsed_seconds();
  for (const auto& [stage, seconds] : console.stage_seconds()) json["seconds"][stage] = seconds;
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace uvsplat::cli
