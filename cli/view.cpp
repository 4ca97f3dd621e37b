#include <memory>

#include "cli/image.hpp"
#include "cli/mri.hpp"
#include "engine/core/error.hpp"
#include "jobs/image/output_checks.hpp"
#include "viewer/figure/figure.hpp"
#include "viewer/live/open_data.hpp"
#include "viewer/viewer.hpp"

namespace uvsplat::cli {
namespace {

struct ViewRequest {
  ImageFlags imaging;
  mri::MriOptions scan;
  viewer::ViewerOptions viewer;
};

void set_window_size(viewer::ViewerOptions& options, std::string_view text) {
  const auto words = to_words(text, 2, 2);
  options.width = to_integer(words[0]);
  options.height = to_integer(words[1]);
  if (options.width < 320 || options.height < 240 || std::max(options.width, options.height) > 8192)
    throw UsageError("the window must be from 320 x 240 to 8192 x 8192 pixels");
}

double to_ui_scale(std::string_view text) {
  const double scale = to_number(text);
  if (scale < 0.5 || scale > 4) throw UsageError("the factor must be from 0.5 to 4");
  return scale;
}

/// Completed by the flags that imaging shares with `uvsplat mri`.
mri::MriOptions scan_options(mri::MriOptions scan, const ImagingOptions& imaging) {
  if (imaging.data.inputs.size() != 1)
    throw UsageError("with --trajectory, name one file of k-space, such as kspace.cfl");
  scan.files.data = imaging.data.inputs.front();
  if (imaging.width > 0) scan.files.size = {imaging.width};
  if (imaging.height != imaging.width) scan.files.size.push_back(imaging.height);
  scan.nufft = {.epsilon = imaging.epsilon,
                .gridder = imaging.gridder,
                .device = imaging.device.selector,
                .padding = imaging.kernel.padding,
                .threads = imaging.threads};
  if (imaging.kernel.shape) scan.nufft.kernel = name_of(*imaging.kernel.shape).name;
  return scan;
}

void run_view(const ViewRequest& request, const Invocation& invocation, Console& console) {
  viewer::ViewerOptions options = request.viewer;
  options.imaging = request.imaging.options(invocation);
  options.report = request.imaging.report;
  require(options.imaging.calibration == CalibrationOptions(),
          "the viewer solves for gains with the buttons under Self-calibration; leave out "
          "--selfcal and its options");
  require(!options.imaging.data.lines.continuum_model,
          "the viewer does not image a continuum first; give --subtract-continuum an order, or use "
          "'uvsplat image'");
  require(!options.imaging.data.keeps_tangent_plane && !options.imaging.data.selection.joins_fields,
          "the viewer has no --keep-tangent-plane or --join-fields; use 'uvsplat image'");
  if (options.imaging.dry_run) {
    ImagingOptions planned = live::Settings{.options = options.imaging}.as_imaged();

    return run_image(request.imaging, planned, console);
  }
  ImagingOptions with_input = options.imaging;
  if (with_input.data.inputs.empty()) with_input.data.inputs.emplace_back();
  // Here --niter 0 only pauses CLEAN, so a model can still come.
  if (with_input.clean.niter == 0) with_input.clean.niter = 1;
  validate(with_input);
  if (!request.scan.files.trajectory.empty())
    options.scan = scan_options(request.scan, options.imaging);
  console.set_quiet(request.imaging.quiet);
  if (!options.figure.empty()) viewer::check_figure_name(options.figure);
  std::vector<std::filesystem::path> outputs{options.screenshot, options.figure, options.report};
  std::erase(outputs, std::filesystem::path());
  check_outputs(outputs, options.imaging);
  options.print_command = [&](const std::string& line) { console.result(line + "\n"); };
  viewer::run_viewer(options, console.context());
}

}  // namespace

Command view_command() {
  const auto request = std::make_shared<ViewRequest>();
  std::vector<FlagGroup> groups = request->imaging.groups();
  groups.push_back(
      {"Window",
       {{"window-size", "W H", "Pixels (default: to suit the screen)",
         [request](const std::string& text) { set_window_size(request->viewer, text); },
         numbers_up_to(2)},
        {"ui-scale", "FACTOR", "The size of text and controls (default: the display's own)",
         store(request->viewer.ui_scale, to_ui_scale)},
        {"screenshot", "FILE", "Save the window as PNG once the image is finished, and exit",
         store(request->viewer.screenshot)},
        {"figure", "FILE", "The same for a figure of the images, as PDF, SVG or PNG",
         store(request->viewer.figure)}}});
  groups.push_back(mri_flags("MRI k-space, as in 'uvsplat mri'", request->scan));
  return {
      .name = "view",
      .summary = "Open a window that images as you change the weights, cuts and masks",
      .arguments = "INPUT",
      .arguments_help = "Data sets as for image, a FITS image or a project (default: a simulation)",
      .groups = groups,
      .examples =
          "The options under Output say what Save writes. F1 in the window lists the keys.\n\n"
          "Examples:\n"
          "  uvsplat view\n"
          "  uvsplat view disc.ms --size 256 --scale 0.04asec",
      .run = [request](const Invocation& invocation, Console& console) {
        run_view(*request, invocation, console);
      }};
}

}  // namespace uvsplat::cli
