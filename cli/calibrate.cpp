#include "jobs/calibrate/calibrate.hpp"

#include <memory>

#include "cli/command.hpp"
#include "cli/image_summary.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/options/model_flags.hpp"
#include "jobs/report/json_report.hpp"

namespace uvsplat::cli {
namespace {

void calibrate(const CalibrateFlags& request, const Invocation& invocation, Console& console) {
  const CalibrateOptions options = request.options(invocation);
  console.set_quiet(request.quiet);
  const CalibrateResult result = run_calibrate(options, console.context());
  if (!options.report.empty())
    write_text_file(options.report, report_json(options.shared, result, console));
  console.result(calibration_lines(result.report) + closing_lines(result.outputs, console));
}

}  // namespace

Command calibrate_command() {
  const auto request = std::make_shared<CalibrateFlags>();
  return {
      .name = "calibrate",
      .summary = "Solve for antenna gains against a model, and write them as an H5parm",
      .arguments = "DATA",
      .arguments_help = "Measurement Sets, or UVFITS, FITS-IDI or UVH5 files",
      .groups = request->groups(),
      .examples =
          "Examples:\n"
          "  uvsplat calibrate jet.uvfits --model jet.mod\n"
          "  uvsplat calibrate disc.ms --model disc-model.fits --selfcal p:scan --combine windows",
      .run = [request](const Invocation& invocation, Console& console) {
        calibrate(*request, invocation, console);
      }};
}

}  // namespace uvsplat::cli
