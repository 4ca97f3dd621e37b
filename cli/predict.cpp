#include "api/predict/predict.hpp"

#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "api/options/imaging_flags.hpp"
#include "api/options/set_flags.hpp"
#include "cli/command.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/io/fits_planes.hpp"

namespace uvsplat::cli {
namespace {

namespace fs = std::filesystem;

struct PredictRequest {
  ImagingFlags shared;
  PredictOptions options;
  bool quiet = false;
};

/// Whether a word after --model is another model, and not the data or an option.
bool names_model(const std::vector<std::string>& /*so_far*/, std::string_view word) {
  std::error_code ignored;
  if (!fs::exists(word, ignored)) return word.find(".fits") != std::string_view::npos;
  try {
    return holds_image(word);
  } catch (const InputError&) {
    return false;
  }
}

/// Spaces part the names, except within that of a file which exists.
std::vector<ModelFile> to_models(std::string_view text) {
  std::vector<ModelFile> models;
  std::error_code ignored;
  while (!text.empty()) {
    std::size_t end = std::min(text.find(' '), text.size());
    for (std::size_t longer = end; longer < text.size();) {
      longer = std::min(text.find(' ', longer + 1), text.size());
      if (fs::exists(text.substr(0, longer), ignored)) end = longer;
    }
    if (end > 0) models.push_back({text.substr(0, end)});
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return models;
}

void predict_models(const PredictRequest& request, const Invocation& invocation, Console& console) {
  // The last of a repeated option wins, which here would silently leave out a part of the sky.
  if (invocation.command_line.find(" --model") != invocation.command_line.rfind(" --model"))
    throw UsageError("--model is given twice; name all the files after one, like --model A B");
  const ImagingOptions shared = request.shared.options(invocation);
  PredictOptions options = request.options;
  options.inputs = shared.data.inputs;
  options.selection = shared.data.selection;
  options.gridder = shared.gridder;
  options.device = shared.device;
  options.epsilon = shared.epsilon;
  options.force = shared.force;
  options.threads = shared.threads;
  console.set_quiet(request.quiet);

  const PredictReport report = run_predict(options, console.context());
  std::string text = summary_line("Predicted", fmt::format("{} samples from {}", report.samples,
                                                           counted(report.planes, "plane")));
  text += summary_line("Gridder", fmt::format("{} on {}", report.gridder, report.device));
  std::error_code ignored;
  for (const fs::path& path : report.outputs) {
    text += summary_line(
        "Wrote",
        fmt::format("{}{}", path.string(), fs::is_directory(path, ignored) ? ", MODEL_DATA" : ""));
  }
  console.result(text + summary_line("Time", format_duration(console.elapsed_seconds())));
}

}  // namespace

Command predict_command() {
  const auto request = std::make_shared<PredictRequest>();
  PredictOptions& options = request->options;
  const FlagGroup model{"Model",
                        {{"model", "FILE...", "FITS images or cubes in Jy/pixel",
                          store(options.models, to_models), names_model},
                         shift_flag("Check that the model is centred here", options.shift)}};
  FlagGroup gridding =
      request->shared.pick("Gridding", {"gridder", "device", "epsilon", "force", "threads"});
  gridding.flags.push_back({"memory", "SIZE", "Such as 2GB (default: a quarter of the machine's)",
                            store(options.memory_bytes, to_memory)});
  const FlagGroup output{
      "Output",
      {{"output", "FILE", "For UVFITS (default: PREFIX-model.uvfits)", store(options.output)},
       {"quiet", "", "Show no notices and no progress", turn_on(request->quiet)},
       config_flag("field = 2")}};
  return {
      .name = "predict",
      .summary = "Write a model's visibilities to MODEL_DATA, or to a new UVFITS file",
      .arguments = "DATA",
      .arguments_help = "Measurement Sets or UVFITS files",
      .groups = {model,
                 request->shared.pick("Selection", {"field", "spws", "channel-range", "interval"}),
                 gridding, output},
      .examples =
          "Examples:\n"
          "  uvsplat predict disc.ms --model disc-model.fits\n"
          "  uvsplat predict m87.uvfits --model m87-000?-model.fits --output jet.uvfits",
      .run = [request](const Invocation& invocation, Console& console) {
        predict_models(*request, invocation, console);
      }};
}

}  // namespace uvsplat::cli
