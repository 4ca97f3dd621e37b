#include <algorithm>
#include <memory>

#include "api/image_outputs.hpp"
#include "cli/image_flags.hpp"
#include "cli/image_report.hpp"
#include "cli/image_summary.hpp"
#include "engine/io/output_file.hpp"

namespace uvsplat::cli {
namespace {

struct ImageRequest {
  ImagingFlags imaging;
  std::string name;
  std::filesystem::path report;
  bool compress = false;
  bool make_psf = false;
  bool verify = false;
  bool dry_run = false;
  bool quiet = false;
};

void run(const ImageRequest& request, const Invocation& invocation, Console& console) {
  ImagingOptions options = request.imaging.options(invocation);
  options.name = request.name;
  options.compress = request.compress;
  options.make_psf = request.make_psf;
  options.verify = request.verify;
  options.dry_run = request.dry_run;
  console.set_quiet(request.quiet);
  validate(options);
  if (!request.report.empty()) {
    std::vector<std::filesystem::path> outputs = ImageOutputs(options).planned();
    outputs.push_back(request.report);
    check_outputs(outputs, options);
  }

  const ImagingReport report = run_imaging(options, console.context());
  if (!request.report.empty())
    write_text_file(request.report, report_json(options, report, console));
  console.result(options.dry_run ? plan_summary(options, report)
                                 : closing_summary(report, console));
}

}  // namespace

Command image_command() {
  const auto request = std::make_shared<ImageRequest>();
  std::vector<FlagGroup> groups = request->imaging.groups();
  std::ranges::find(groups, "Gridding", &FlagGroup::title)
      ->flags.push_back({"compress", "",
                         "First merge a baseline's samples that fall together, within the epsilon",
                         turn_on(request->compress)});
  groups.push_back(
      {"Output",
       {{"name", "PREFIX", "Write PREFIX-image.fits and so on (default: the input's name)",
         store(request->name)},
        {"make-psf", "", "Write the PSF with --niter 0 too", turn_on(request->make_psf)},
        {"report", "FILE", "Write the choices, results and times as JSON", store(request->report)},
        {"verify", "", "Check sample pixels against the direct Fourier sum",
         turn_on(request->verify)},
        {"dry-run", "", "Print the plan, and make no image", turn_on(request->dry_run)},
        {"quiet", "", "Show no notices and no progress", turn_on(request->quiet)},
        {"config", "FILE", "Read options from lines such as 'size = 512'",
         [](const std::string&) {}}}});
  return {.name = "image",
          .summary = "Make a cleaned image, as FITS and PNG",
          .arguments = "INPUT",
          .arguments_help = "Measurement Sets or UVFITS files with one phase centre",
          .groups = groups,
          .examples =
              "Examples:\n"
              "  uvsplat image m87.uvfits\n"
              "  uvsplat image disc.ms --size 256 --scale 0.04asec --weight natural --niter 0",
          .run = [request](const Invocation& invocation, Console& console) {
            run(*request, invocation, console);
          }};
}

}  // namespace uvsplat::cli
