#include "jobs/predict/predict.hpp"

#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "cli/command.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/datasets/field_choice.hpp"
#include "engine/formats/fits/fits_planes.hpp"
#include "jobs/options/imaging_flags.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat::cli {
namespace {

namespace fs = std::filesystem;

struct PredictRequest {
  ImagingFlags shared;
  PredictOptions options;
  std::vector<ModelFile> beam_images;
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
  const std::string& line = invocation.command_line;
  int times_given = 0;
  for (std::size_t at = 0; (at = line.find(" --model", at)) != std::string::npos; ++at)
    times_given += std::string_view(line).substr(at).starts_with(" --model-") ? 0 : 1;
  if (times_given > 1)
    throw UsageError("--model is given twice; name all the files after one, like --model A B");
  const ImagingOptions shared = request.shared.options(invocation);
  PredictOptions options = request.options;
  options.inputs = shared.data.inputs;
  options.selection = shared.data.selection;
  options.selection.mosaic = names_several_fields(options.selection.field);
  const std::vector<ModelFile>& beams = request.beam_images;
  require(beams.size() <= 1 || beams.size() == options.models.size(),
          "--model-beam takes one file for all the models, or one for each");
  for (std::size_t i = 0; !beams.empty() && i < options.models.size(); ++i)
    options.models[i].beam = beams[i % beams.size()].path;
  options.effects = {shared.primary_beam, shared.aterms, shared.beam_limit};
  options.method = shared.method;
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
  const FlagGroup model{
      "Model",
      {{"model", "FILE...", "FITS images or cubes in Jy/pixel", store(options.models, to_models),
        names_model},
       {"model-beam", "FILE...",
        "The beam images of models in apparent flux (default: NAME-beam.fits for\nNAME-model.fits)",
        store(request->beam_images, to_models), names_model},
       shift_flag("Check that the model is centred here", options.shift)}};
  FlagGroup gridding =
      request->shared.pick("Gridding", {"gridder", "device", "epsilon", "force", "threads"});
  gridding.flags.push_back({"memory", "SIZE", "Such as 2GB (default: a quarter of the machine's)",
                            store(options.memory_bytes, to_memory)});
  FlagGroup beams = request->shared.pick(
      "Wide fields and beams",
      {"w-method", "kernel-memory", "primary-beam", "beam-method", "beam-limit", "dish-diameter",
       "dish-blockage", "beam-frequency-step", "beam-rotation-step", "aterms"});
  const auto help_of = [&](std::string_view name) -> std::string& {
    return std::ranges::find(beams.flags, name, &Flag::name)->help;
  };
  help_of("primary-beam") = "airy, gaussian, a FITS file or none (default: what the model records)";
  help_of("beam-limit") = "That of the run that made the model (default: what it records, or 0.1)";
  help_of("aterms") = "Each station's FITS screens, or none (default: what the model records)";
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
                 gridding, beams, output},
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
