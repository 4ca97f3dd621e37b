#include "jobs/calibrate/fit.hpp"

#include <memory>

#include "cli/command.hpp"
#include "cli/image_summary.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/options/model_flags.hpp"
#include "jobs/report/json_report.hpp"

namespace uvsplat::cli {
namespace {

std::string component_lines(const DifmapComponent& component, std::size_t number) {
  constexpr std::array<std::string_view, DifmapComponent::parameters> patterns{
      "flux {} Jy",     "radius {} mas", "theta {} deg",     "major axis {} mas",
      "axial ratio {}", "phi {} deg",    "spectral index {}"};
  std::string text;
  for (int i = 0; i < DifmapComponent::parameters; ++i) {
    const bool applies = i == DifmapComponent::index
                             ? component.reference_hz > 0
                             : component.is_gaussian || i <= DifmapComponent::theta;
    if (!applies) continue;
    const std::string error = !component.varies[i] ? " (fixed)"
                              : std::isinf(component.errors[i])
                                  ? " (undetermined)"
                                  : fmt::format(" +- {:.2g}", component.errors[i]);
    const std::string value = fmt::format("{:.6g}{}", component.values[i], error);
    text += summary_line(
        i > 0 ? "" : fmt::format("{} {}", component.is_gaussian ? "Gaussian" : "Point", number),
        fmt::format(fmt::runtime(patterns.at(i)), value));
  }
  return text;
}

void fit(const FitFlags& request, const Invocation& invocation, Console& console) {
  const FitOptions options = request.options(invocation);
  console.set_quiet(request.quiet);
  const FitResult result = run_fit(options, console.context());
  if (!options.report.empty())
    write_text_file(options.report, report_json(options.shared, result, console));
  std::string text;
  for (std::size_t i = 0; i < result.fit.components.size(); ++i)
    text += component_lines(result.fit.components[i], i + 1);
  text += summary_line("Chi-squared", "{:.5g} for each degree of freedom, from {:.5g} in {}",
                       result.fit.chi_squared, result.fit.start_chi_squared,
                       counted(result.fit.iterations, "step"));
  console.result(text + closing_lines(result.outputs, console));
}

}  // namespace

Command fit_command() {
  const auto request = std::make_shared<FitFlags>();
  return {.name = "fit",
          .summary = "Fit points and Gaussians to the visibilities",
          .arguments = "DATA",
          .arguments_help = "Measurement Sets, or UVFITS, FITS-IDI or UVH5 files",
          .groups = request->groups(),
          .examples = "Example:\n  uvsplat fit jet.uvfits --model start.mod --gains jet-gains.h5",
          .run = [request](const Invocation& invocation, Console& console) {
            fit(*request, invocation, console);
          }};
}

}  // namespace uvsplat::cli
