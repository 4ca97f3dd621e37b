#include <memory>

#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/model_request.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat::cli {
namespace {

namespace fs = std::filesystem;

struct PredictRequest : ModelRequest {
  bool quiet = false;
};

void predict_models(const PredictRequest& request, const Invocation& invocation, Console& console) {
  const PredictOptions options = request.options(invocation);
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
  const auto request = std::make_shared<PredictRequest>();
  FlagGroup model = request->model_group();
  for (Flag& flag : request->shared.pick("", {"gains", "gains-tables"}).flags) {
    if (flag.name == "gains") flag.help = "Multiply the model by the gains of this H5parm";
    model.flags.push_back(std::move(flag));
  }
  const FlagGroup output{"Output",
                         {model_column_flag(request->shared.settable().data.selection),
                          {"output", "FILE", "For UVFITS (default: PREFIX-model.uvfits)",
                           store(request->settable.output)},
                          {"quiet", "", "Show no notices and no progress", turn_on(request->quiet)},
                          config_flag("field = 2")}};
  return {
      .name = "predict",
      .summary = "Write a model's visibilities to MODEL_DATA, or to a new UVFITS file",
      .arguments = "DATA",
      .arguments_help = "Measurement Sets or UVFITS files",
      .groups = {model,
                 request->shared.pick("Selection", {"field", "spws", "channel-range", "interval"}),
                 request->gridding_group(), request->beam_group(),
                 facet_flags(request->shared.settable().facets), output},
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
