#include <algorithm>

#include "engine/core/units.hpp"
#include "engine/sky/simulator/simulate.hpp"
#include "jobs/image/imaging_session.hpp"
#include "viewer/live/open_data.hpp"

namespace uvsplat::live {
namespace {

/// Gives `options` the size, the scale and the gridder that `uvsplat image` would choose.
void choose_as_image(const OpenData& data, ImagingOptions& options, ImagingOptions surveyed,
                     const RunContext& context) {
  if (data.simulated && options.width == 0 && options.scale_rad == 0) {
    const SimulationPreset& preset = find_simulation_preset(SimulationOptions().preset);
    surveyed.width = surveyed.height = options.width = options.height = preset.image_size;
    surveyed.scale_rad = options.scale_rad = typable_angle(preset.image_scale_rad);
  }
  const bool chooses_gridder = options.gridder == automatic_gridder;
  if (options.width > 0 && options.scale_rad > 0 && !chooses_gridder) return;
  if (!chooses_gridder)
    std::tie(surveyed.gridder, surveyed.kernel) = std::pair("cpu", KernelRequest());
  ImagingSession survey(data, {});
  const auto read = [&] {
    survey.update(surveyed);
    while (survey.stage() <= ImagingSession::Stage::read) survey.step(context);
  };
  try {
    read();
  } catch (const NoSamples&) {
    // The cuts can be taken back in the window.
    surveyed.data = data.source;
    read();
  }
  if (chooses_gridder) options.gridder = survey.gridder();
  const ImageGeometry& chosen = survey.geometry();
  const bool is_free =
      options.scale_rad == 0 && options.mask.empty() && !options.has_earlier_models();
  std::tie(options.width, options.height) = std::tie(chosen.width, chosen.height);
  options.scale_rad = is_free ? typable_angle(chosen.scale_rad) : chosen.scale_rad;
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

bool Settings::shares_models(const Settings& other) const {
  const auto layout = [](const Settings& settings) {
    const PlaneOptions& planes = settings.options.planes;
    return std::tuple(settings.data->observation.phase_centre, settings.options.geometry(),
                      settings.options.data.selection.products, planes.channels_out,
                      planes.intervals_out, planes.nterms,
                      planes.channels_out > 1 ? settings.channels() : IndexRange(),
                      planes.intervals_out > 1 ? settings.steps() : IndexRange());
  };
  return layout(*this) == layout(other);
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

  options.cube = false;  // That is for saving to say.
  options.data.inputs = open.source.inputs;
  options.data.selection = open.source.selection;
  if (open.picture) return request;
  options.data.lines = open.source.lines;
  if (options.data.selection.spectral || options.moments)
    options.planes.channels_out = open.planes.channels_out;
  options.planes.nominal_frequencies = open.planes.nominal_frequencies;

  if (!options.data.exclusions.empty()) {
    Exclusions& read = options.data.drawn_exclusions =
        read_exclusions(std::exchange(options.data.exclusions, {}));
    constexpr std::size_t max_listed = 50;
    if (read.baselines.size() > max_listed)
      read.selections = {
          std::make_shared<std::vector<BaselineSpan>>(std::exchange(read.baselines, {}))};
  }
  choose_as_image(open, options, request.as_imaged(), context);
  if (options.mask.empty()) return request;
  // What is drawn has one plane, so a mask of many stays in its file.
  if (const Mask file(options.mask); !file.is_cube()) {
    options.mask.clear();
    request.mask.file = std::make_shared<HostImage>(
        file.pixels(file.complete(options.geometry(), open.observation.phase_centre)));
  }
  return request;
}

}  // namespace uvsplat::live
