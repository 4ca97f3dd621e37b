#include "cli/image_summary.hpp"

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat::cli {
namespace {

std::string image_line(const ImageGeometry& geometry) {
  return summary_line("Image", fmt::format("{} x {} pixels of {}", geometry.width, geometry.height,
                                           format_angle(geometry.scale_rad)));
}

std::string file_lines(std::string_view label, const std::vector<std::filesystem::path>& outputs) {
  constexpr std::size_t max_listed = 12;
  const std::size_t count = outputs.size();
  std::string text;
  for (std::size_t i = 0; i < std::min(count, max_listed); ++i)
    text += summary_line(i == 0 ? label : "", outputs[i].string());
  if (count > max_listed) text += summary_line("", fmt::format("and {} more", count - max_listed));
  return text;
}

std::string time_lines(const Console& console) {
  std::string text = summary_line("Time", fmt::format("{:.2f} s", console.elapsed_seconds()));
  for (const auto& [stage, seconds] : console.stage_seconds()) {
    text += summary_line("", fmt::format("{:.2f} s {}", seconds, stage));
  }
  return text;
}

std::string kernel_lines(const ImagingPlan& plan, const MethodReport& method) {
  return summary_line("Kernel", fmt::format("{}, support {}, beta {:.2f}",
                                            name_of(plan.kernel.shape).description,
                                            plan.kernel.support, plan.kernel.beta)) +
         summary_line("Grid", fmt::format("{} x {} cells, padding {:.3g}", plan.grid_width,
                                          plan.grid_height, method.padding)) +
         summary_line("W-planes", method.w_planes);
}

std::string method_lines(const ImagingReport& report) {
  const MethodReport& method = report.method;
  if (method.w.empty()) return summary_line("Sum", method.description);
  if (method.w == name_of(WMethod::stacking) && method.beam.empty())
    return kernel_lines(report.plan, method);
  return summary_line("Method", fmt::format("{}: {}", method.w, method.description));
}

}  // namespace

std::string plan_summary(const ImagingOptions& options, const ImagingReport& report) {
  const ImagingPlan& plan = report.plan;
  return image_line(plan.geometry) +
         summary_line("Samples", fmt::format("{}, weighted {}", report.counts.kept,
                                             describe_scheme(options.weighting))) +
         summary_line("Gridder", fmt::format("{} on {}", report.gridder, report.device)) +
         method_lines(report) +
         summary_line("Error", fmt::format("{:.1e} predicted, for epsilon {:.1e}",
                                           plan.predicted_error, plan.epsilon)) +
         summary_line("Memory", "about " + format_bytes(report.memory_bytes)) +
         file_lines("Would write", report.outputs);
}

std::string closing_summary(const ImagingReport& report, const Console& console) {
  std::string text = image_line(report.plan.geometry);
  const PlaneReport& plane = report.headline();
  const ImageStatistics& image = plane.image;
  if (report.planes.size() > 1)
    text += summary_line("Planes", fmt::format("{}; these figures are of {}", report.planes.size(),
                                               plane.file.string()));
  text += summary_line("Peak", fmt::format("{}/beam at pixel ({}, {})", format_flux(image.peak),
                                           image.peak_x, image.peak_y));
  if (const auto& clean = report.clean) {
    text += summary_line("Residual rms", format_flux(plane.residual_rms_jy) + "/beam");
    text += summary_line("Model", fmt::format("{} in {}, {}", format_flux(plane.model_flux_jy),
                                              counted(clean->components, "component"),
                                              counted(clean->major_cycles, "major cycle")));
    text += summary_line("Stopped", describe(clean->stop, clean->divergences));
    if (report.limit) {
      text += summary_line("Limited by",
                           report.limit->describe(report.calibration.has_value()) +
                               (report.planes.size() > 1 ? " That is the first plane." : ""));
    }
  } else {
    text += summary_line("Dirty rms", format_flux(image.rms) + "/beam");
  }
  if (const auto& beam = plane.label.beam) {
    text += summary_line(
        "Beam", fmt::format("{} x {}, position angle {:.1f} deg", format_angle(beam->major_rad),
                            format_angle(beam->minor_rad), beam->position_angle_rad / degree_rad));
  }
  if (const auto& check = report.verification) {
    text += summary_line("Verified",
                         fmt::format("relative error {:.2e} at {} pixels, for a bound of {:.1e}",
                                     check->error, check->pixels, report.plan.promised_error()));
  }
  if (report.calibration) text += calibration_lines(*report.calibration);
  return text + closing_lines(report.outputs, console);
}

std::string calibration_lines(const CalibrationReport& report) {
  const std::vector<Solve> kept = report.kept_rounds();
  if (kept.empty()) return summary_line("Gains", "none: the data are left alone");
  constexpr std::size_t max_listed = 8;
  std::vector<Solve> kinds;
  for (const Solve& solve : kept) {
    if (kept.size() <= max_listed || std::ranges::count(kinds, solve) == 0) kinds.push_back(solve);
  }
  return summary_line("Gains", "{}, in {}, with {} as reference", format_schedule(kinds),
                      counted(kept.size(), "round"), printable(report.reference_antenna));
}

std::string closing_lines(const std::vector<std::filesystem::path>& outputs,
                          const Console& console) {
  return time_lines(console) + file_lines("Wrote", outputs);
}

}  // namespace uvsplat::cli
