#include <algorithm>

#include "engine/core/units.hpp"
#include "engine/sky/simulator/simulate.hpp"
#include "jobs/image/imaging_session.hpp"
#include "viewer/live/open_data.hpp"

namespace uvsplat::live {
namespace {

/// What `uvsplat image` would choose.
ImageGeometry starting_geometry(const OpenData& data, ImagingOptions options,
                                const RunContext& context) {
  if (options.width > 0 && options.scale_rad > 0) return options.geometry();
  if (data.simulated && options.width == 0 && options.scale_rad == 0) {
    const SimulationPreset& preset = find_simulation_preset(SimulationOptions().preset);
    return {preset.image_size, preset.image_size, typable_angle(preset.image_scale_rad)};
  }
  options.gridder = "cpu";
  options.kernel = {};
  ImagingSession survey(data, {});
  const auto read = [&] {
    survey.update(options);
    while (survey.stage() <= ImagingSession::Stage::read) survey.step(context);
  };
  try {
    read();
  } catch (const NoSamples&) {
    // The cuts can be taken back in the window.
    options.data = data.source;
    read();
  }
  ImageGeometry chosen = survey.geometry();
  if (options.scale_rad == 0 && options.mask.empty() && !options.continues)
    chosen.scale_rad = typable_angle(chosen.scale_rad);
  return chosen;
}

}  // namespace

IndexRange Settings::steps() const {
  return overlap(data->steps, options.data.selection.interval.value_or(data->steps));
}

IndexRange Settings::channels() const {
  return data->channels_in(options.data.selection);
}

void Settings::set_steps(IndexRange range) {
  options.data.selection.interval = range == data->steps ? data->source.selection.interval : range;
}

void Settings::set_channels(IndexRange range) {
  options.data.selection.channels =
      range == data->channels ? data->source.selection.channels : range;
}

ImagingOptions Settings::as_imaged() const {
  ImagingOptions imaged = options;
  // Only its operator takes new weights without a new plan.
  if (imaged.method.w == WMethod::automatic && !imaged.has_effects())
    imaged.method.w = WMethod::stacking;
  // The window has no switch for these two, so they give way to what is chosen there.
  const std::vector<Product>& products = imaged.data.selection.products;
  const PlaneOptions& planes = imaged.planes;
  // The stored samples are not converted when the window asks for more channels.
  if (data && data->would_convert && planes.channels_out > 1)
    imaged.data.lines.frame = frame_of_data;
  if (products.size() > 1 || planes.nterms > 1 || imaged.has_effects()) imaged.compress = false;
  if (products.front() != Product::i || (planes.channels_out > 1 && !planes.join_channels))
    imaged.save_source_list = false;
  return imaged;
}

std::string gridder_for(const ImagingOptions& options) {
  if (options.gridder != automatic_gridder) return options.gridder;
  return options.epsilon >= min_epsilon_of("raster") ? "raster" : "cpu";
}

double typable_angle(double radians) {
  return parse_angle_rad(as_typed(format_angle(radians)));
}

Request first_request(std::shared_ptr<const OpenData> data, const ImagingOptions& given,
                      const RunContext& context) {
  Request request{{std::move(data), given}};
  const OpenData& open = *request.data;
  ImagingOptions& options = request.options;
  request.cleaning = options.clean.niter > 0;
  if (!request.cleaning) options.clean.niter = CleanOptions().clean.niter;
  options.gridder = gridder_for(options);
  options.cube = false;  // That is for saving to say.
  options.data.inputs = open.source.inputs;
  options.data.selection = open.source.selection;
  if (open.picture) return request;
  options.data.lines = open.source.lines;
  if (options.data.selection.spectral || options.moments)
    options.planes.channels_out = open.planes.channels_out;
  options.planes.nominal_frequencies = open.planes.nominal_frequencies;

  if (!options.data.exclusions.empty())
    options.data.drawn_exclusions = read_exclusions(std::exchange(options.data.exclusions, {}));
  const ImageGeometry geometry = starting_geometry(open, request.as_imaged(), context);
  std::tie(options.width, options.height, options.scale_rad) =
      std::tie(geometry.width, geometry.height, geometry.scale_rad);
  if (options.mask.empty()) return request;
  // What is drawn has one plane, so a mask of many stays in its file.
  if (const Mask file(options.mask); !file.is_cube()) {
    options.mask.clear();
    request.mask.file = std::make_shared<HostImage>(
        file.pixels(file.complete(geometry, open.observation.phase_centre)));
  }
  return request;
}

}  // namespace uvsplat::live
