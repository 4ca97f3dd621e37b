#include "jobs/calibrate/calibrate.hpp"

#include <memory>

#include "cli/command.hpp"
#include "cli/image_summary.hpp"
#include "cli/model_request.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/options/set_flags.hpp"
#include "jobs/report/json_report.hpp"

namespace uvsplat::cli {
namespace {

struct CalibrateRequest : ModelRequest {
  bool keeps_flux_scale = false;
  std::filesystem::path report;
  bool quiet = false;
};

void calibrate(const CalibrateRequest& request, const Invocation& invocation, Console& console) {
  CalibrateOptions options{request.shared.options(invocation), request.options(invocation),
                           request.keeps_flux_scale, request.report};
  options.shared.data.selection = options.model.selection;
  options.shared.memory_bytes = options.model.memory_bytes;
  options.shared.calibration.automatic = options.shared.calibration.schedule.empty();
  console.set_quiet(request.quiet);
  const CalibrateResult result = run_calibrate(options, console.context());
  if (!options.report.empty())
    write_text_file(options.report, report_json(options.shared, result, console));
  console.result(calibration_lines(result.report) + closing_lines(result.outputs, console));
}

}  // namespace

Command calibrate_command() {
  const auto request = std::make_shared<CalibrateRequest>();
  ImagingOptions& shared = request->shared.settable();
  FlagGroup solving = calibration_flags(shared.calibration);
  solving.title = "Solutions";
  solving.flags.front().help += " (default: auto)";
  solving.flags.push_back({"keep-flux-scale", "", "Keep the data's flux scale, and not the model's",
                           turn_on(request->keeps_flux_scale)});
  const FlagGroup output{
      "Output",
      {{"name", "PREFIX", "Write PREFIX-gains.h5 and PREFIX-gains.png (default: the input's name)",
        store(shared.name)},
       {"report", "FILE", "Write each round's figures as JSON", store(request->report)},
       {"quiet", "", "Show no notices and no progress", turn_on(request->quiet)},
       config_flag("selfcal = p:int")}};
  return {
      .name = "calibrate",
      .summary = "Solve for antenna gains against a model, and write them as an H5parm",
      .arguments = "DATA",
      .arguments_help = "Measurement Sets or UVFITS files",
      .groups = {request->model_group(), solving,
                 request->shared.pick("Selection",
                                      {"field", "spws", "channel-range", "interval", "minuv-l",
                                       "maxuv-l", "exclude-antennas", "data-column", "gains",
                                       "gains-tables", "ignore-calibration-tables"}),
                 request->gridding_group(), request->beam_group(), output},
      .examples =
          "Examples:\n"
          "  uvsplat calibrate jet.uvfits --model jet.mod\n"
          "  uvsplat calibrate disc.ms --model disc-model.fits --selfcal p:scan --combine windows",
      .run = [request](const Invocation& invocation, Console& console) {
        calibrate(*request, invocation, console);
      }};
}

}  // namespace uvsplat::cli
