#include <algorithm>

#include <fmt/format.h>

#include "cli/image.hpp"
#include "cli/wsclean_words.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "jobs/image/model_files.hpp"
#include "jobs/image/tangent_plane.hpp"

namespace uvsplat::cli {
namespace {

/// WSClean passes over the settings of a beam that is not applied.
void settle_beams(ImagingOptions& options, bool predicts) {
  BeamOptions& beam = options.primary_beam;
  // Subgrids that apply anything apply the beam too, and give the corrected images.
  if (options.apply_primary_beam && !options.aterms.empty() && !predicts) beam.model = "auto";
  if (predicts || !beam.model.empty()) options.apply_primary_beam = false;
  if (beam.model.empty() && !options.has_mean_beam()) beam = {};
}

/// Through gains or beams, it predicts a model in true flux. Older versions have only one of those.
ImageRole predicted_role(const ImagingOptions& options) {
  if (!options.facets.has_gains())
    return options.has_effects() && !options.facets.any() ? ImageRole::model_pb : ImageRole::model;
  std::error_code ignored;
  return std::filesystem::exists(OutputNames(options).image({}, ImageRole::model_fpb), ignored)
             ? ImageRole::model_fpb
             : ImageRole::model_pb;
}

void predict(const ImagingOptions& options, Console& console) {
  validate(options.data);
  validate(options.planes, options.data.selection.products.size());
  std::vector<ModelFile> models;
  {
    Selection selection = options.data.selection;
    selection.ignore_calibration_tables = true;  // No visibility is used.
    const auto source = open_source(options.data.inputs, selection, {});
    models = model_files(options, {options.planes, source->numbering(), source->observation()},
                         predicted_role(options));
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
        "only a Measurement Set has MODEL_DATA to update; 'uvsplat predict' writes the model to a "
        "new file");
  return all_sets;
}

bool can_keep_tangent_plane(const ImagingOptions& options, const RunContext& context) {
  if (!options.data.shift) return false;
  std::string obstacle = tangent_plane_obstacle(options);
  if (!mask_fits_by_pixel(options)) obstacle = "a mask that is not one plane of the image's size";
  if (obstacle.empty()) return true;
  context.warning(
      fmt::format("With {}, -shift projects the image about its own centre, so its pixels lie "
                  "slightly elsewhere on the sky than WSClean's; the header says where",
                  obstacle));
  return false;
}

void run_wsclean(const Invocation& invocation, Console& console) {
  using Task = Translation::Task;
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(invocation.arguments, [&](std::string_view word) {
      return word.substr(word.starts_with("--") ? 1 : 0) == name;
    });
  };
  if (has("-version"))
    return console.result("uvsplat " UVSPLAT_VERSION
                          ", with the command line of WSClean version 3.7\n");
  if (invocation.arguments.empty() || has("-help") || has("-h"))
    return console.result(wsclean_help());

  const Translation translation = translate_wsclean(invocation.arguments);
  const Invocation translated{translation.inputs, invocation.command_line};
  if (translation.task == Task::restore || translation.task == Task::draw) {
    const Command command = translation.task == Task::draw ? draw_command() : restore_command();
    set_keywords(command.groups, translation.options);
    return command.run(translated, console);
  }
  ImageFlags request;
  set_keywords(request.groups(), translation.options);
  ImagingOptions options = request.options(translated);
  console.set_quiet(has("-quiet"));
  if (!translation.ignored.empty()) {
    console.notice(fmt::format("Passing over what only steers WSClean's internals: -{}",
                               fmt::join(translation.ignored, ", -")));
  }
  options.wsclean_model = true;
  options.data.lines.frame = frame_of_data;
  settle_beams(options, translation.task == Task::predict);
  if (translation.task == Task::predict) return predict(options, console);
  validate(options.data);
  options.weighting.cell_rules = translation.cell_rules;
  options.weighting.cell_rules->uv_range = std::exchange(options.data.uv_range, {});
  options.beam_window = BeamWindow::wide;
  // WSClean has no Taylor terms, and a series about an empty part of the band would mislead.
  options.planes.nominal_frequencies = options.planes.nterms == 1;
  options.wsclean_files = !translation.psf_only;
  options.update_model = writes_model(translation, options, console.context());
  options.data.keeps_tangent_plane = can_keep_tangent_plane(options, console.context());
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
