#include "jobs/image/image_job.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "jobs/calibrate/self_calibration.hpp"
#include "jobs/image/checkpoints.hpp"
#include "jobs/image/imaging_session.hpp"
#include "jobs/image/tangent_plane.hpp"
#include "jobs/lines/continuum_image.hpp"
#include "jobs/lines/line_channels.hpp"

namespace uvsplat {
namespace {

/// Its name in several lists, and its row in the report.
constexpr double bytes_for_each_output = 1000;

/// Takes a session's results to their files, and to the report.
class ResultWriter {
 public:
  /// Checks every file. The options and the context must outlive it.
  ResultWriter(const ImagingOptions& options, const Delivery& delivery, const RunContext& context)
      : context_(context), outputs_(options, delivery, context) {}

  ImageOutputs& outputs() { return outputs_; }

  void take_image(const PlaneLabel& label, const HostImage& image) {
    context_.check_stop();
    const std::filesystem::path path = outputs_.names().image(label.id, label.role);
    run_alongside([&] { outputs_.write(label, image, context_); },
                  [&] { written_.add(label, image, path); });
  }

  void take_sources(int interval, const SourceList& sources) {
    outputs_.write_source_list(interval, sources);
  }

  ImagingReport complete(ImagingReport report) {
    report.outputs = outputs_.planned();
    report.planes = std::move(written_.planes);
    return report;
  }

 private:
  const RunContext& context_;
  ImageOutputs outputs_;
  ImagingReport written_;
};

/// The masks of a steps file, none of which may be an output.
std::vector<std::filesystem::path> masks_of_steps(const CleanScript& script,
                                                  const ImageOutputs& outputs,
                                                  const RunContext& context) {
  std::vector<std::filesystem::path> masks;
  for (const CleanStep& step : script.steps()) {
    if (step.mask.empty() || !script.is_from_file()) continue;
    masks.push_back(step.mask);
    ImagingOptions with_mask;
    with_mask.mask = step.mask;
    check_outputs(outputs.planned(), with_mask, context);
  }
  return masks;
}

struct FinishedRun {
  ImagingReport report;
  std::vector<ModelFile> models;  ///< To predict from.
};

/// Whether the CPU does a job again after a DeviceError. The other ranks of a team cannot be called
/// back from wherever they are.
bool cpu_takes_over(const ImagingOptions& options, const Team& team) {
  return lower_case(options.gridder) == automatic_gridder && team.size() == 1;
}

/// Steps one rank's session to its end. The leader of the team writes.
FinishedRun run_session(const ImagingOptions& options, const RunContext& context,
                        const Delivery& delivery, Team& team, const SourceOpener& opener,
                        double held_bytes) {
  std::optional<ResultWriter> writer;
  std::optional<Checkpoints> checkpoints;
  const SessionSinks sinks{
      [&](const PlaneLabel& label, const HostImage& image) { writer->take_image(label, image); },
      [&](int interval, const SourceList& sources) { writer->take_sources(interval, sources); },
      [&](const CleanGroup& group) {
        if (checkpoints) checkpoints->keep(group);
      },
      [&] {
        if (checkpoints) checkpoints->settle(!options.cube && team.leads());
      }};
  ImagingSession session(sinks, team, opener);
  session.update(options);
  session.reserve(held_bytes);
  // Opening comes first, as it refuses more planes than the data have.
  session.step(context);
  writer.emplace(options, team.leads() ? delivery : Delivery{.writes_files = false}, context);
  ImageOutputs& outputs = writer->outputs();
  session.reserve(bytes_for_each_output * static_cast<double>(outputs.planned().size()));
  outputs.begin(masks_of_steps(session.script(), outputs, context));
  if (delivery.writes_files && options.deconvolves() && !options.dry_run)
    checkpoints.emplace(outputs);
  try {
    while (session.step(context)) continue;
  } catch (const DeviceError&) {
    if (checkpoints && !cpu_takes_over(options, team)) checkpoints->rescue(context);
    throw;
  } catch (...) {
    if (checkpoints) checkpoints->rescue(context);
    throw;
  }
  FinishedRun run{writer->complete(session.report())};
  if (!team.leads() || options.dry_run) return run;
  outputs.finish(context);
  if (options.update_model) run.models = model_files(options, session.layout());
  return run;
}

/// The leader solves, and the others read its file. Gives `options` the gains, and the gridder
/// `cpu` if a device has failed.
CalibrationReport calibrate_first(ImagingOptions& options, const Delivery& delivery, Team& team,
                                  const RunContext& context) {
  GainSelection& selected = options.data.selection.gains;
  std::optional<SolvedGains> gains;
  if (team.leads()) {
    try {
      gains = self_calibrate(options, context);
    } catch (const DeviceError& error) {
      if (!cpu_takes_over(options, team)) throw;
      context.warning(error.fallback_warning());
      options.gridder = "cpu";
      gains = self_calibrate(options, context);
    }
    if (delivery.writes_files) write_gains(*gains, options, context);
    if (!delivery.gains_prefix.empty()) {
      ImagingOptions elsewhere = options;
      elsewhere.name = delivery.gains_prefix;
      write_gains(*gains, elsewhere, context);
    }
    return_freed_memory();
  }
  team.gather({});
  selected.solved = gains ? gains->solutions : load_gains({gain_files(options).front()});
  return gains ? gains->calibration.report : CalibrationReport();
}

}  // namespace

ImagingReport run_imaging(const ImagingOptions& options, const RunContext& context,
                          const Delivery& delivery, Team& team, const SourceOpener& opener) {
  validate(options);
  ImagingOptions own = options_of_rank(options, team);
  const MemoryBudget budget =
      start_budget(own.memory_budget(), own.gridder, own.device, team.size(), context);
  check_room_for_pixels(own, own.geometry(), budget);
  const CalibrationOptions& calibration = options.calibration;
  require(!opener || (!calibration.solves() && !own.data.selection.gains.any()),
          "--selfcal and --gains need a file of visibilities; write one with --output");
  require(!opener || (own.data.lines == LineOptions() && !own.moments),
          "the options for spectral lines need a file of visibilities; write one with --output");
  if (team.leads()) check_first_outputs(own, delivery);
  const MemoryLimit memory(options.memory_bytes > 0 ? budget.spare_bytes() : 0);
  const ThreadLimit threads(own.threads);
  const bool predicts = own.update_model && team.leads();
  if (predicts) check_model_writable(own.data.inputs, own.data.selection);
  if (own.data.keeps_tangent_plane) take_mask_by_pixel(own);
  if (!opener) own = with_channels(own, context);
  std::optional<CalibrationReport> rounds;
  if (calibration.solves() && !own.dry_run) rounds = calibrate_first(own, delivery, team, context);
  std::vector<std::filesystem::path> continuum_files;
  if (!own.dry_run) {
    complete_line_free(own, context);
    if (own.data.lines.continuum_model)
      continuum_files = image_continuum(own, delivery.writes_files, team, context);
  }
  FinishedRun run;
  try {
    run = run_session(own, context, delivery, team, opener, 0);
  } catch (const DeviceError& error) {
    if (!cpu_takes_over(own, team)) throw;
    context.warning(error.fallback_warning());
    own.gridder = "cpu";
    // The driver stays loaded.
    run = run_session(own, context, delivery, team, opener,
                      budget.program_bytes - base_program_bytes);
    run.report.gridder_reason = run.report.fallback = error.cause();
  }
  // No rank ends, or writes to the inputs, while another may yet fail or read.
  team.gather({});
  run.report.calibration = std::move(rounds);
  std::ranges::copy(continuum_files, std::back_inserter(run.report.outputs));
  if (!calibration.calibrated.empty()) {
    if (team.leads() && !own.dry_run) save_calibrated_copy(own, context);
    run.report.outputs.push_back(calibration.calibrated);
  }
  if (predicts && !own.dry_run) {
    if (!run.report.fallback.empty()) own.gridder = "cpu";
    const PredictReport predicted = predict_into_inputs(own, std::move(run.models), context);
    if (!predicted.fallback.empty()) run.report.fallback = predicted.fallback;
  }
  return run.report;
}

ImagingReport write_session(ImagingSession& session, const ImagingOptions& options,
                            const std::vector<std::filesystem::path>& inputs,
                            const Delivery& delivery, const RunContext& context) {
  if (options.update_model) check_model_writable(options.data.inputs, options.data.selection);
  ResultWriter writer(options, delivery, context);
  writer.outputs().begin(inputs);
  SessionSinks sinks{std::bind_front(&ResultWriter::take_image, &writer)};
  if (options.save_source_list)
    sinks.take_sources = std::bind_front(&ResultWriter::take_sources, &writer);
  session.hand_over(sinks, options, context);
  writer.outputs().finish(context);
  if (options.update_model)
    predict_into_inputs(options, model_files(options, session.layout()), context);
  return writer.complete(session.report());
}

}  // namespace uvsplat
