#include "jobs/lines/line_channels.hpp"

#include <memory>

#include "engine/formats/datasets/line_free.hpp"
#include "engine/formats/datasets/spectral_choice.hpp"

namespace uvsplat {
namespace {

/// The run's own source will say all that there is to say of the inputs.
std::unique_ptr<BlockSource> open_without_plan(const DataOptions& data, const RunContext& context) {
  static Observer silent;
  Selection selection = data.selection;
  selection.spectral.reset();
  return open_source(data.inputs, selection, context.observed_by(silent));
}

}  // namespace

ImagingOptions with_channels(ImagingOptions options, const RunContext& context) {
  LineOptions& lines = options.data.lines;
  PlaneOptions& planes = options.planes;
  const bool keeps_channels = lines == LineOptions{std::string(frame_of_data)} ||
                              (lines == LineOptions() && planes.channels_out == 1);
  if (keeps_channels && !options.moments) return options;
  const bool takes_all = options.moments && planes.channels_out == 1 && !lines.has_grid();
  const CubeNeeds needs{.channels = takes_all ? 0 : planes.channels_out,
                        .velocities = options.moments,
                        .fixed_frame = !options.feather.empty() && planes.channels_out > 1};
  const StageTimer timer(context, "read");
  const auto source = open_without_plan(options.data, context);
  const SpectralChoice choice = choose_spectral_plan(*source, lines, needs, context);
  options.data.selection.spectral = choice.plan;
  lines = choice.lines;
  planes.channels_out = choice.channels;
  options.cube |= takes_all || lines.has_grid();
  if (choice.plan && std::ssize(choice.plan->grid) == choice.channels)
    planes.nominal_frequencies = true;
  require(!options.moments || choice.channels > 1,
          "--moments needs several channels, and there is one; select more, or narrower ones");
  if (options.moments && is_terrestrial(source->observation().spectral_frame) &&
      lines.frame.empty() && (!choice.plan || choice.plan->frame.empty()))
    context.warning("the moments' velocities are the telescope's own; --frame lsrk converts them");
  validate(options);
  return options;
}

void complete_line_free(ImagingOptions& options, const RunContext& context) {
  const LineOptions& lines = options.data.lines;
  if (!lines.subtracts_continuum() || !lines.line_free.empty()) return;
  const auto source = open_without_plan(options.data, context);
  SpectralPlan plan = *options.data.selection.spectral;
  plan.line_free = find_line_free(*source, plan, context);
  check_line_free(source->parts(), plan, false, context);
  options.data.selection.spectral = std::make_shared<SpectralPlan>(plan);
}

bool line_free_tells_slope(const ImagingOptions& options, const RunContext& context) {
  return spans_the_band(open_without_plan(options.data, context)->parts(),
                        *options.data.selection.spectral);
}

}  // namespace uvsplat
