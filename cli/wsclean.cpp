#include <algorithm>

#include <fmt/format.h>

#include "cli/image.hpp"
#include "cli/wsclean_words.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "jobs/image/model_files.hpp"

namespace uvsplat::cli {
namespace {

void predict(const ImagingOptions& options, Console& console) {
  validate(options.data);
  validate(options.planes, options.data.selection.products.size());
  std::vector<ModelFile> models;
  {
    Selection selection = options.data.selection;
    selection.ignore_calibration_tables = true;  // No visibility is used.
    const auto source = open_source(options.data.inputs, selection, {});
    models = model_files(options, {options.planes, source->numbering(), source->observation()});
  }
  for (const auto& path : predict_into_inputs(options, models, console.context()).outputs)
    console.result(summary_line("Wrote", path.string()));
}

/// WSClean predicts, and so writes MODEL_DATA, only between major cycles.
bool writes_model(const Translation& translation, const ImagingOptions& options,
                  const RunContext& context) {
  if (!translation.updates_model || options.clean.niter == 0 || options.clean.mgain == 1)
    return false;
  const bool all_sets =
      std::ranges::all_of(options.data.inputs, [](const std::filesystem::path& path) {
        std::error_code ignored;
        return !std::filesystem::is_regular_file(path, ignored);
      });
  if (!all_sets)
    context.notice(
        "UVFITS has no MODEL_DATA to update; 'uvsplat predict' writes the model to a new file");
  return all_sets;
}

void run_wsclean(const Invocation& invocation, Console& console) {
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(invocation.arguments, [&](std::string_view word) {
      return word.substr(word.starts_with("--") ? 1 : 0) == name;
    });
  };
  if (has("-version"))
    return console.result("uvsplat " UVSPLAT_VERSION
                          ", with the command line of WSClean version 3.1\n");
  if (invocation.arguments.empty() || has("-help") || has("-h"))
    return console.result(wsclean_help());

  const Translation translation = translate_wsclean(invocation.arguments);
  ImageFlags request;
  set_keywords(request.groups(), translation.options);
  ImagingOptions options = request.options({translation.inputs, invocation.command_line});
  console.set_quiet(has("-quiet"));
  if (!translation.ignored.empty()) {
    console.notice(fmt::format("Passing over what only steers WSClean's internals: -{}",
                               fmt::join(translation.ignored, ", -")));
  }
  options.wsclean_model = true;
  options.data.lines.frame = frame_of_data;
  if (translation.predicts) return predict(options, console);
  validate(options.data);
  options.weighting.cell_rules = translation.cell_rules;
  options.weighting.cell_rules->uv_range = std::exchange(options.data.uv_range, {});
  options.beam_window = BeamWindow::wide;
  // WSClean has no Taylor terms, and a series about an empty part of the band would mislead.
  options.planes.nominal_frequencies = options.planes.nterms == 1;
  options.wsclean_files = !translation.psf_only;
  options.update_model = writes_model(translation, options, console.context());
  run_image(request, options, console);
}

}  // namespace

Command wsclean_command() {
  return {.name = "wsclean",
          .summary = "Image or predict with WSClean's own command line",
          .run = run_wsclean,
          .parses_itself = true};
}

}  // namespace uvsplat::cli
