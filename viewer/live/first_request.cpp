#include <algorithm>

#include "compute/registry.hpp"
#include "engine/clean/mask.hpp"
#include "engine/core/units.hpp"
#include "engine/sky/simulator/simulate.hpp"
#include "viewer/live/open_data.hpp"

namespace uvsplat::live {
namespace {

/// The rasterizer's images and grids can be drawn where they are, so it comes first on any device.
std::string gridder_for(const ImagingOptions& options) {
  if (options.gridder != automatic_gridder) return options.gridder;
  return options.epsilon >= least_epsilon_of("raster") ? "raster" : "cpu";
}

ImageGeometry starting_geometry(const OpenData& data, const Cuts& cuts, ImageGeometry wanted,
                                const RunContext& context) {
  if (data.simulated && wanted.width == 0 && wanted.scale_rad == 0) {
    const SimulationPreset& preset = find_simulation_preset(SimulationOptions().preset);
    return {preset.image_size, preset.image_size, typable_angle(preset.image_scale_rad)};
  }
  std::optional<LoadedData> within_range;
  if (cuts.uv_range != UvRange() && (wanted.width == 0 || wanted.scale_rad == 0)) {
    LoadedData& copy = within_range.emplace(data.samples.data);
    drop_outside(cuts.uv_range, copy.samples, copy.counts);
    copy.extent = measure_extent(copy.samples);
    if (copy.counts.kept == 0) within_range.reset();
  }
  ImageGeometry chosen =
      choose_geometry(wanted, within_range ? *within_range : data.samples.data, context);
  if (wanted.scale_rad == 0) chosen.scale_rad = typable_angle(chosen.scale_rad);
  return chosen;
}

}  // namespace

double typable_angle(double radians) {
  return parse_angle_rad(as_typed(format_angle(radians)));
}

Request first_request(std::shared_ptr<const OpenData> data, const ImagingOptions& options,
                      const RunContext& context) {
  Request request{.settings = {.data = std::move(data),
                               .gridding = {.gridder = gridder_for(options),
                                            .epsilon = options.epsilon,
                                            .kernel = options.kernel,
                                            .force = options.force},
                               .weighting = options.weighting,
                               .planes = options.planes},
                  .beam = options.beam,
                  .circular_beam = options.circular_beam,
                  .recipe = {options.deconvolver, options.clean, options.limit_to_thermal_noise},
                  .cleaning = options.clean.niter > 0};
  if (options.clean.niter == 0) request.recipe.settings.niter = ImagingOptions().clean.niter;
  const OpenData& open = *request.settings.data;
  if (open.picture) return request;

  Cuts& cuts = request.settings.cuts;
  cuts = {open.steps, open.channels, options.data.uv_range, options.data.excluded_antennas};
  if (!options.data.exclusions.empty()) cuts.exclusions = read_exclusions(options.data.exclusions);
  if (!options.clean_steps.empty()) request.recipe.script = read_clean_steps(options.clean_steps);

  ImageGeometry wanted{options.width, options.height, options.scale_rad};
  std::optional<Mask> mask;
  if (!options.mask.empty())
    wanted = mask.emplace(options.mask).complete(wanted, open.observation().phase_centre);
  const auto masked = std::ranges::find_if(
      request.recipe.script, [](const CleanStep& step) { return !step.mask.empty(); });
  if (masked != request.recipe.script.end())
    wanted = Mask(masked->mask).complete(wanted, open.observation().phase_centre);
  const ImageGeometry geometry = starting_geometry(open, cuts, wanted, context);
  request.settings.gridding.geometry = geometry;
  if (mask) request.recipe.mask.file = std::make_shared<HostImage>(mask->pixels(geometry));
  return request;
}

}  // namespace uvsplat::live
