#include "jobs/options/model_flags.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/formats/datasets/field_choice.hpp"
#include "engine/formats/fits/fits_planes.hpp"
#include "jobs/image/effects.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

/// Whether a word after --model is another model, and not the data or an option.
bool names_model(const std::vector<std::string>& /*so_far*/, std::string_view word) {
  std::error_code ignored;
  if (word.ends_with(".mod") || word.ends_with(".txt") || word.ends_with(".skymodel")) return true;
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

}  // namespace

FlagGroup ModelFlags::model_group() {
  return {
      "Model",
      {{"model", "FILE...",
        "FITS images or cubes in Jy/pixel; or source lists, sky files or\nDifmap's .mod files",
        store(settable.models, to_models), names_model},
       {"model-beam", "FILE...",
        "The beam images of models in apparent flux (default: NAME-beam.fits for\nNAME-model.fits)",
        store(beam_images_, to_models), names_model},
       shift_flag("Check that a model image is centred here", settable.shift)}};
}

FlagGroup ModelFlags::gridding_group() {
  FlagGroup gridding =
      shared.pick("Gridding", {"gridder", "device", "epsilon", "force", "threads"});
  gridding.flags.push_back({"memory", "SIZE", "Such as 2GB (default: a quarter of the machine's)",
                            store(settable.memory_bytes, to_memory)});
  return gridding;
}

FlagGroup ModelFlags::beam_group() {
  FlagGroup beams =
      shared.pick("Wide fields and beams",
                  {"w-method", "kernel-memory", "primary-beam", "beam-method", "beam-limit",
                   "dish-diameter", "dish-blockage", "beam-frequency-step", "beam-rotation-step",
                   "differential-beam", "beam-update", "aterms", "aterm-config"});
  const auto help_of = [&](std::string_view name) -> std::string& {
    return std::ranges::find(beams.flags, name, &Flag::name)->help;
  };
  help_of("primary-beam") = "auto, airy, gaussian, a FITS file or none (default: the model's)";
  help_of("beam-limit") = "That of the run that made the model (default: what it records, or 0.1)";
  help_of("aterms") = "Each station's FITS screens, or none (default: what the model records)";
  return beams;
}

PredictOptions ModelFlags::prediction(const Invocation& invocation) const {
  // The last of a repeated option wins, which here would silently leave out a part of the sky.
  const std::string& line = invocation.command_line;
  int times_given = 0;
  for (std::size_t at = 0; (at = line.find(" --model", at)) != std::string::npos; ++at)
    times_given += std::string_view(line).substr(at).starts_with(" --model-") ? 0 : 1;
  if (times_given > 1)
    throw UsageError("--model is given twice; name all the files after one, like --model A B");
  const ImagingOptions imaging = shared.options(invocation);
  PredictOptions options = settable;
  options.inputs = imaging.data.inputs;
  options.selection = imaging.data.selection;
  options.selection.mosaic = names_several_fields(options.selection.field);
  const std::vector<ModelFile>& beams = beam_images_;
  require(beams.size() <= 1 || beams.size() == options.models.size(),
          "--model-beam takes one file for all the models, or one for each");
  for (std::size_t i = 0; !beams.empty() && i < options.models.size(); ++i)
    options.models[i].beam = beams[i % beams.size()].path;
  options.effects = {imaging.primary_beam, imaging.aterms, imaging.beam_limit, imaging.facets};
  if (imaging.facets.beam) options.effects.primary_beam = effect_options(imaging).primary_beam;
  options.method = imaging.method;
  options.gridder = imaging.gridder;
  options.device = imaging.device;
  options.epsilon = imaging.epsilon;
  options.force = imaging.force;
  options.threads = imaging.threads;
  return options;
}

std::vector<FlagGroup> PredictFlags::groups() {
  FlagGroup model = model_group();
  for (Flag& flag : shared.pick("", {"gains", "gains-tables"}).flags) {
    if (flag.name == "gains") flag.help = "Multiply the model by the gains of this H5parm";
    model.flags.push_back(std::move(flag));
  }
  const FlagGroup output{
      "Output",
      {model_column_flag(shared.settable().data.selection),
       {"output", "FILE", "For UVFITS (default: PREFIX-model.uvfits)", store(settable.output)},
       {"quiet", "", "Show no notices and no progress", turn_on(quiet)},
       config_flag("field = 2")}};
  return {model,
          shared.pick("Selection", {"field", "spws", "channel-range", "interval"}),
          gridding_group(),
          beam_group(),
          facet_flags(shared.settable().facets),
          output};
}

std::vector<FlagGroup> CalibrateFlags::groups() {
  ImagingOptions& set = shared.settable();
  FlagGroup solving = calibration_flags(set.calibration);
  solving.title = "Solutions";
  solving.flags.front().help += " (default: auto)";
  solving.flags.push_back({"keep-flux-scale", "", "Keep the data's flux scale, and not the model's",
                           turn_on(keeps_flux_scale)});
  const FlagGroup output{
      "Output",
      {{"name", "PREFIX", "Write PREFIX-gains.h5 and PREFIX-gains.png (default: the input's name)",
        store(set.name)},
       {"report", "FILE", "Write each round's figures as JSON", store(report)},
       {"quiet", "", "Show no notices and no progress", turn_on(quiet)},
       config_flag("selfcal = p:int")}};
  return {model_group(),
          solving,
          shared.pick("Selection", {"field", "spws", "channel-range", "interval", "minuv-l",
                                    "maxuv-l", "exclude-antennas", "data-column", "gains",
                                    "gains-tables", "ignore-calibration-tables"}),
          gridding_group(),
          beam_group(),
          output};
}

CalibrateOptions CalibrateFlags::options(const Invocation& invocation) const {
  CalibrateOptions options{shared.options(invocation), prediction(invocation), keeps_flux_scale,
                           report};
  options.shared.data.selection = options.model.selection;
  options.shared.memory_bytes = options.model.memory_bytes;
  options.shared.calibration.automatic = options.shared.calibration.schedule.empty();
  return options;
}

std::vector<FlagGroup> FitFlags::groups() {
  ImagingOptions& set = shared.settable();
  const FlagGroup model{
      "Model",
      {{"model", "FILE",
        "The Difmap model to start from. A v after a number lets it vary;\nwithout any v, all do",
        store(settable.start)},
       {"niter", "N", "The maximum number of steps; 0 only measures the model (default: 200)",
        store(settable.max_iterations, to_integer)},
       threads_flag(set.threads)}};
  const FlagGroup output{
      "Output",
      {{"name", "PREFIX", "Write PREFIX-fit.mod (default: the input's name)", store(set.name)},
       {"output", "FILE", "Write the model under this name", store(settable.output)},
       {"report", "FILE", "Write the values and their errors as JSON", store(settable.report)},
       {"quiet", "", "Show no notices and no progress", turn_on(quiet)},
       config_flag("model = start.mod")}};
  return {model, selection_flags(set.data), output};
}

FitOptions FitFlags::options(const Invocation& invocation) const {
  FitOptions options = settable;
  options.shared = shared.options(invocation);
  return options;
}

}  // namespace uvsplat
