#include <memory>

#include <fmt/core.h>

#include "cli/command.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "jobs/options/model_flags.hpp"

namespace uvsplat::cli {
namespace {

namespace fs = std::filesystem;

void predict_models(const PredictFlags& request, const Invocation& invocation, Console& console) {
  const PredictOptions options = request.prediction(invocation);
  console.set_quiet(request.quiet);
  const PredictReport report = run_predict(options, console.context());
  std::string text = summary_line("Predicted", fmt::format("{} samples from {}", report.samples,
                                                           counted(report.planes, "plane")));
  text += summary_line("Gridder", fmt::format("{} on {}", report.gridder, report.device));
  std::error_code ignored;
  for (const fs::path& path : report.outputs) {
    text += summary_line("Wrote", path.string() + (fs::is_directory(path, ignored)
                                                       ? ", " + options.selection.model_column
                                                       : ""));
  }
  console.result(text + summary_line("Time", format_duration(console.elapsed_seconds())));
}

}  // namespace

Command predict_command() {
  const auto request = std::make_shared<PredictFlags>();
  return {.name = "predict",
          .summary = "Write a model's visibilities to MODEL_DATA, or to a new UVFITS file",
          .arguments = "DATA",
          .arguments_help = "Measurement Sets or UVFITS files",
          .groups = request->groups(),
          .examples =
              "Examples:\n"
              "  uvsplat predict disc.ms --model disc-model.fits\n"
              "  uvsplat predict mosaic.ms --field all --model sky.fits --primary-beam airy\n"
              "  uvsplat predict m87.uvfits --model m87-000?-model.fits --output jet.uvfits",
          .run = [request](const Invocation& invocation, Console& console) {
            predict_models(*request, invocation, console);
          }};
}

}  // namespace uvsplat::cli
