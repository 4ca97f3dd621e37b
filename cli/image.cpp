#include "cli/image.hpp"

#include <algorithm>
#include <memory>

#include "api/image_outputs.hpp"
#include "cli/image_report.hpp"
#include "cli/image_summary.hpp"
#include "engine/io/field_choice.hpp"
#include "engine/io/output_file.hpp"

namespace uvsplat::cli {

std::vector<FlagGroup> ImageRequest::groups() {
  std::vector<FlagGroup> groups = imaging_.groups();
  ImagingOptions& set = imaging_.settable();
  const auto add = [&](std::string_view title, Flag flag) {
    std::ranges::find(groups, title, &FlagGroup::title)->flags.push_back(std::move(flag));
  };
  add("Cleaning", {"continue", "", "Start from the model images of an earlier run of this name",
                   turn_on(set.continues)});
  add("Gridding",
      {"compress", "", "First merge a baseline's samples that fall together, within the epsilon",
       turn_on(set.compress)});
  add("Gridding", {"memory", "SIZE", "Such as 4GB; planes are read in turns to fit (default: all)",
                   store(set.memory_bytes, to_memory)});
  std::ranges::find(groups, "Selection", &FlagGroup::title)->flags.front().help +=
      "; for a mosaic all, or such as 0,2,5~9";
  groups.push_back(wide_field_flags(set));
  groups.push_back(
      {"Output",
       {{"name", "PREFIX", "Write PREFIX-image.fits and so on (default: the input's name)",
         store(set.name)},
        {"cube", "", "Write channels and products as one file, with a table of beams",
         turn_on(set.cube)},
        {"make-psf", "", "Write the PSF with --niter 0 too", turn_on(set.make_psf)},
        {"no-dirty", "", "Write no dirty image", turn_on(set.no_dirty)},
        {"save-source-list", "", "Write the components as a sky model for DP3",
         turn_on(set.save_source_list)},
        {"update-model-required", "", "Write the model's visibilities to MODEL_DATA",
         turn_on(set.update_model)},
        {"report", "FILE", "Write the choices, results and times as JSON", store(report_)},
        {"verify", "", "Check sample pixels against the direct Fourier sum", turn_on(set.verify)},
        {"dry-run", "", "Print the plan, and make no image", turn_on(set.dry_run)},
        {"quiet", "", "Show no notices and no progress", turn_on(quiet_)},
        {"config", "FILE", "Read options from lines such as 'size = 512'",
         [](const std::string&) {}}}});
  return groups;
}

ImagingOptions ImageRequest::options(const Invocation& invocation) const {
  ImagingOptions options = imaging_.options(invocation);
  options.data.selection.mosaic = names_several_fields(options.data.selection.field);
  // A list can only name Gaussians.
  if (options.save_source_list && options.clean.multiscale.enabled &&
      !imaging_.scale_shape_was_given())
    options.clean.multiscale.shape = ScaleShape::gaussian;
  return options;
}

ImagingReport ImageRequest::make_images(const ImagingOptions& options, const RunContext& context,
                                        const StageLog& times, const Delivery& delivery) const {
  validate(options);
  if (!report_.empty()) {
    std::vector<std::filesystem::path> outputs = ImageOutputs(options, delivery).planned();
    outputs.push_back(report_);
    check_outputs(outputs, options);
  }

  ImagingReport report = run_imaging(options, context, delivery);
  if (!report_.empty()) write_text_file(report_, report_json(options, report, times));
  return report;
}

void ImageRequest::run(const ImagingOptions& options, Console& console) const {
  console.set_quiet(quiet_);
  const ImagingReport report = make_images(options, console.context(), console);
  console.result(options.dry_run ? plan_summary(options, report)
                                 : closing_summary(report, console));
}

Command image_command() {
  const auto request = std::make_shared<ImageRequest>();
  return {.name = "image",
          .summary = "Make a cleaned image, as FITS and PNG",
          .arguments = "INPUT",
          .arguments_help = "Measurement Sets or UVFITS files with one phase centre",
          .groups = request->groups(),
          .examples =
              "Examples:\n"
              "  uvsplat image m87.uvfits\n"
              "  uvsplat image disc.ms --size 256 --scale 0.04asec --weight natural --niter 0",
          .run = [request](const Invocation& invocation, Console& console) {
            request->run(request->options(invocation), console);
          }};
}

}  // namespace uvsplat::cli
