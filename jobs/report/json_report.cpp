#include "jobs/report/json_report.hpp"

#include <nlohmann/json.hpp>

#include "engine/core/units.hpp"
#include "engine/formats/output_file.hpp"

namespace uvsplat {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

Json names_of(const std::vector<std::filesystem::path>& paths) {
  Json names = Json::array();
  for (const std::filesystem::path& path : paths) names.push_back(path.string());
  return names;
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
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
  const MethodReport& method = report.method;
  if (method.w.empty())
    return {{"epsilon", plan.epsilon}, {"predicted_error", plan.predicted_error}};
  return {{"epsilon", plan.epsilon},
          {"predicted_error", plan.predicted_error},
          {"support", plan.kernel.support},
          {"grid_width", plan.grid_width},
          {"grid_height", plan.grid_height},
          {"w_planes", plan.planes.count()},
          {"kernel", name_of(plan.kernel.shape).name},
          {"kernel_lookup", name_of(plan.lookup)},
          {"w_method", method.w},
          {"beam_method", method.beam.empty() ? Json() : Json(method.beam)},
          {"widest_kernel", method.widest_kernel},
          {"kernel_bytes", std::llround(method.kernel_bytes)}};
}

void add_figures(const ImageStatistics& image, Json& json) {
  json["peak_jy"] = image.peak;
  json["peak_x"] = image.peak_x;
  json["peak_y"] = image.peak_y;
  json["rms_jy"] = image.rms;
}

Json beam_json(const Beam& beam) {
  return {{"major_arcsec", beam.major_rad / arcsec_rad},
          {"minor_arcsec", beam.minor_rad / arcsec_rad},
          {"position_angle_deg", beam.position_angle_rad / degree_rad}};
}

Json clean_json(const CleanOutcome& clean, const PlaneReport& plane) {
  return {{"deconvolver", clean.deconvolver},     {"stop_reason", report_key(clean.stop)},
          {"components", clean.components},       {"major_cycles", clean.major_cycles},
          {"model_flux_jy", plane.model_flux_jy}, {"residual_rms_jy", plane.residual_rms_jy},
          {"divergences", clean.divergences}};
}

Json limit_json(const ImageLimit& limit) {
  return {{"cause", limit.key()},
          {"noise_jy", limit.noise_jy},
          {"thermal_noise_jy", limit.thermal_noise_jy ? Json(*limit.thermal_noise_jy) : Json()}};
}

Json round_json(const RoundReport& round) {
  const SolveFigures& figures = round.figures;
  Json json{{"solve", format_schedule({&round.solve, 1})},
            {"combine", format_combination(round.solve.combined)},
            {"from_point", round.from_point},
            {"kept", round.kept},
            {"solutions", std::llround(figures.solved)},
            {"without_closure", std::llround(figures.without_closure)},
            {"too_faint", std::llround(figures.too_faint)},
            {"snr", figures.mean_snr()},
            {"phase_rms_deg", round.phase_rms_deg()},
            {"amplitude_rms", round.amplitude_rms()},
            {"chi_squared_before", figures.chi_squared_before / figures.data},
            {"chi_squared_after", figures.chi_squared_after / figures.data},
            {"held_out_sigma", round.held_out ? Json(figures.held_out_sigma()) : Json()},
            {"seconds", round.seconds}};
  if (const auto& model = round.model) {
    json["model"] = {{"components", model->components},
                     {"flux_jy", model->flux_jy},
                     {"dirty_peak_jy", model->dirty_peak_jy},
                     {"noise_jy", model->noise_jy}};
  }
  return json;
}

Json calibration_json(const CalibrationReport& calibration) {
  Json json{{"reference_antenna", calibration.reference_antenna}, {"rounds", Json::array()}};
  for (const RoundReport& round : calibration.rounds) json["rounds"].push_back(round_json(round));
  return json;
}

Json fit_json(const ModelFit& fit) {
  Json json{{"converged", fit.converged},
            {"iterations", fit.iterations},
            {"parameters", fit.parameters},
            {"chi_squared_before", fit.start_chi_squared},
            {"chi_squared_after", fit.chi_squared}};
  for (const DifmapComponent& component : fit.components) {
    Json own{{"type", component.is_gaussian ? "gaussian" : "point"}};
    for (std::size_t i = 0; i < component.values.size(); ++i) {
      const std::string name(difmap_parameter_names[i]);
      own[name] = component.values[i];
      if (component.varies[i]) own["errors"][name] = component.errors[i];
    }
    own["reference_hz"] = component.reference_hz;
    json["components"].push_back(own);
  }
  return json;
}

Json heading_json(const ImagingOptions& options,
                  const std::vector<std::filesystem::path>& outputs) {
  return {{"format_version", format_version},
          {"uvsplat_version", UVSPLAT_VERSION},
          {"command", options.command_line},
          {"inputs", names_of(options.data.inputs)},
          {"outputs", names_of(outputs)}};
}

void add_times(const StageLog& times, Json& json) {
  json["seconds"]["total"] = times.elapsed_seconds();
  for (const auto& [stage, seconds] : times.stage_seconds()) json["seconds"][stage] = seconds;
}

std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json plane_json(const ImagingOptions& options, const PlaneReport& plane) {
  const PlaneLabel& label = plane.label;
  Json json{{"file", plane.file.string()},
            {"interval", label.id.interval},
            {"channel", label.id.channel == mfs_channel ? Json() : Json(label.id.channel)},
            {"polarisation", name_of(options.data.selection.products[label.id.product])},
            {"frequency_hz", label.observation.centre_frequency_hz},
            {"bandwidth_hz", label.observation.bandwidth_hz},
            {"weight", label.weight},
            {"blank", label.weight == 0}};
  if (label.weight == 0) return json;
  add_figures(plane.image, json);
  if (label.beam) json["beam"] = beam_json(*label.beam);
  if (!options.deconvolves()) return json;
  json["model_flux_jy"] = plane.model_flux_jy;
  json["residual_rms_jy"] = plane.residual_rms_jy;
  return json;
}

Json counts_json(const WorkCounts& work) {
  return {{"host_seconds", work.host_seconds},
          {"uploaded_bytes", work.uploaded_bytes},
          {"downloaded_bytes", work.downloaded_bytes},
          {"submissions", work.submissions},
          {"full_waits", work.full_waits},
          {"allocations", work.allocations},
          {"dispatches", work.dispatches},
          {"draws", work.draws},
          {"barriers", work.barriers}};
}

Json work_json(const WorkRecord& work) {
  Json json{{"total", counts_json(work.total)}};
  for (const auto& [stage, counts] : work.stages) json["stages"][stage] = counts_json(counts);
  json["major_cycles"] = Json::array();
  for (const WorkCounts& cycle : work.major_cycles)
    json["major_cycles"].push_back(counts_json(cycle));
  return json;
}

void add_results(const ImagingOptions& options, const ImagingReport& report, Json& json) {
  const PlaneReport& headline = report.headline();
  add_figures(headline.image, json["image"]);
  if (headline.label.beam) json["beam"] = beam_json(*headline.label.beam);
  if (report.clean) json["clean"] = clean_json(*report.clean, headline);
  if (report.limit) json["limit"] = limit_json(*report.limit);
  if (report.calibration) json["calibration"] = calibration_json(*report.calibration);
  for (const auto& [id, plane] : report.planes)
    json["planes"].push_back(plane_json(options, plane));
}

}  // namespace

std::string report_json(const ImagingOptions& options, const ImagingReport& report,
                        const StageLog& times) {
  const ImageGeometry& geometry = report.plan.geometry;
  Json json = heading_json(options,
                           options.dry_run ? std::vector<std::filesystem::path>() : report.outputs);
  json.update(Json{{"device", report.device},
                   {"gridder", report.gridder},
                   {"gridder_reason", text_or_null(report.gridder_reason)},
                   {"fallback", text_or_null(report.fallback)},
                   {"ranks", report.ranks},
                   {"streamed_parts", report.parts},
                   {"weighting", describe_scheme(options.weighting)},
                   {"samples", samples_json(report.counts)},
                   {"plan", plan_json(report)},
                   {"image",
                    {{"width", geometry.width},
                     {"height", geometry.height},
                     {"scale_arcsec", geometry.scale_rad / arcsec_rad}}}});
  if (const auto count = report.compressed_samples) {
    json["compression"] = {
        {"samples", *count},
        {"ratio", static_cast<double>(report.counts.kept) / static_cast<double>(*count)}};
  }
  if (!options.dry_run) add_results(options, report, json);
  if (const auto& check = report.verification) {
    json["verify"] = {{"pixels", check->pixels}, {"error", check->error}};
  }
  add_times(times, json);
  json["work"] = work_json(times.work());
  return text_of(json);
}

std::string report_json(const ImagingOptions& options, const CalibrateResult& result,
                        const StageLog& times) {
  Json json = heading_json(options, result.outputs);
  json["calibration"] = calibration_json(result.report);
  add_times(times, json);
  return text_of(json);
}

std::string report_json(const ImagingOptions& options, const FitResult& result,
                        const StageLog& times) {
  Json json = heading_json(options, result.outputs);
  json["samples"] = samples_json(result.counts);
  json["fit"] = fit_json(result.fit);
  add_times(times, json);
  return text_of(json);
}

ImagingReport run_reported(const ImagingOptions& options, const std::filesystem::path& report_file,
                           const RunContext& context, const StageLog& times,
                           const Delivery& delivery, Team& team, const SourceOpener& opener) {
  const bool reports = !report_file.empty() && team.leads();
  Delivery with_report = delivery;
  if (reports) with_report.other_files.push_back(report_file);
  ImagingReport report = run_imaging(options, context, with_report, team, opener);
  if (reports) write_text_file(report_file, report_json(options, report, times));
  return report;
}

}  // namespace uvsplat
