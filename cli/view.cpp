#include <memory>

#include <fmt/core.h>

#include "cli/mri.hpp"
#include "engine/core/error.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/options/imaging_flags.hpp"
#include "jobs/options/set_flags.hpp"
#include "viewer/viewer.hpp"

namespace uvsplat::cli {
namespace {

struct ViewRequest {
  ImagingFlags imaging;
  std::string name;
  std::vector<std::string> without_effect;
  bool quiet = false;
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
  options.imaging.name = request.name;
  ImagingOptions with_input = options.imaging;
  if (with_input.data.inputs.empty()) with_input.data.inputs.emplace_back();
  // Here --niter 0 only pauses CLEAN, so Taylor terms can still come.
  if (with_input.planes.nterms > 1 && with_input.clean.niter == 0) with_input.clean.niter = 1;
  validate(with_input);
  if (!request.scan.files.trajectory.empty())
    options.scan = scan_options(request.scan, options.imaging);
  console.set_quiet(request.quiet);
  for (const std::string& name : request.without_effect)
    console.context().warning(
        fmt::format("--{} is for 'uvsplat image', and does nothing here", name));
  if (!options.screenshot.empty()) check_output(options.screenshot, options.imaging);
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
        {"name", "PREFIX", "Save as PREFIX-image.fits and so on (default: the input's name)",
         store(request->name)},
        {"cube", "", "Save channels and products as one file, with a table of beams",
         turn_on(request->imaging.settable().cube)},
        config_flag()}});
  groups.push_back(mri_flags("MRI k-space, as in 'uvsplat mri'", request->scan));
  const auto idle = [request](const std::string& name, const std::string& value = {}) {
    return Flag{name, value, "Has no effect",
                [request, name](const std::string&) { request->without_effect.push_back(name); }};
  };
  groups.push_back({"As in 'uvsplat image', so that its commands and files serve here too",
                    {{"quiet", "", "Show no notices", turn_on(request->quiet)},
                     {"make-psf", "", "The PSF is always made", [](const std::string&) {}},
                     idle("compress"),
                     idle("continue"),
                     idle("memory", "SIZE"),
                     idle("device-memory", "SIZE"),
                     idle("temp-dir", "FOLDER"),
                     idle("no-dirty"),
                     idle("save-source-list"),
                     idle("update-model-required"),
                     idle("verify"),
                     idle("dry-run"),
                     idle("report", "FILE")}});
  return {
      .name = "view",
      .summary = "Open a window that images as you change the weights, cuts and masks",
      .arguments = "INPUT",
      .arguments_help = "Measurement Sets, UVFITS files or a FITS image (default: a simulation)",
      .groups = groups,
      .examples =
          "Here '--gridder auto' is raster on any device. F1 in the window lists the keys.\n\n"
          "Examples:\n"
          "  uvsplat view\n"
          "  uvsplat view disc.ms --size 256 --scale 0.04asec",
      .run = [request](const Invocation& invocation, Console& console) {
        run_view(*request, invocation, console);
      }};
}

}  // namespace uvsplat::cli
