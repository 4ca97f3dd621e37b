#include "jobs/calibrate/fit.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/parallel.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/formats/text/text_file.hpp"
#include "jobs/image/loaded_data.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/image/output_names.hpp"

namespace uvsplat {
namespace {

void choose_parameters(std::vector<DifmapComponent>& model) {
  using Part = DifmapComponent;
  const bool marks_any = std::ranges::any_of(
      model, [](const Part& part) { return std::ranges::count(part.varies, true) > 0; });
  for (Part& part : model) {
    // A round Gaussian stays round unless it is told otherwise.
    const int count = part.values[Part::ratio] == 1 ? Part::ratio : Part::index;
    if (!marks_any) std::fill_n(part.varies.begin(), count, true);
    for (const int shape : {Part::major_axis, Part::ratio, Part::phi})
      part.varies[shape] &= part.is_gaussian;
  }
}

/// A width of zero has no slope, and nor has an index without its frequency.
void make_movable(std::vector<DifmapComponent>& model, const LoadedData& data) {
  for (DifmapComponent& part : model) {
    double& major_mas = part.values[DifmapComponent::major_axis];
    if (part.varies[DifmapComponent::major_axis] && major_mas == 0)
      major_mas = 0.2 / data.extent.max_uv / arcsec_rad * 1000;
    if (part.varies[DifmapComponent::index] && part.reference_hz == 0)
      part.reference_hz = data.observation.centre_frequency_hz;
  }
}

}  // namespace

ModelFit fit_components(std::vector<DifmapComponent> model, LoadedData data, int max_iterations,
                        const RunContext& context) {
  choose_parameters(model);
  if (max_iterations == 0) {
    for (DifmapComponent& part : model) part.varies = {};
  }
  for (SampleChunk& chunk : data.samples) {
    for (float& weight : chunk.weight) weight /= chunk.is_mean_of_hands ? 2 : 1;
  }
  make_movable(model, data);
  return fit_model(std::move(model), data.samples, max_iterations, context);
}

FitResult run_fit(const FitOptions& options, const RunContext& context) {
  const ImagingOptions& shared = options.shared;
  validate(shared.data);
  require(!options.start.empty(),
          "no model was given; name one to start from, like --model START.mod");
  require(options.max_iterations >= 0, "--niter must be 0 or more");
  const ThreadLimit threads(shared.threads);
  FitResult result;
  result.outputs = {options.output.empty() ? OutputNames(shared).prefix() + "-fit.mod"
                                           : options.output.string()};
  if (!options.report.empty()) result.outputs.push_back(options.report);
  ImagingOptions with_model = shared;
  with_model.data.inputs.push_back(options.start);
  check_outputs(result.outputs, with_model);
  std::vector<DifmapComponent> model =
      parse_difmap_model(read_text_file(options.start), options.start.string());

  const auto source = open_source(shared.data.inputs, shared.data.selection, context);
  LoadedData data = load_data(*source, shared.data, context);
  context.notice("Samples: " + data.counts.describe());
  result.counts = data.counts;
  const SkyDirection centre = data.observation.phase_centre;
  result.fit = fit_components(std::move(model), std::move(data), options.max_iterations, context);
  if (!result.fit.converged && options.max_iterations > 0)
    context.warning(
        fmt::format("the fit has not converged in {} steps; raise --niter, or start nearer",
                    options.max_iterations));
  write_text_file(result.outputs.front(), format_difmap_model(result.fit.components, centre));
  return result;
}

}  // namespace uvsplat
