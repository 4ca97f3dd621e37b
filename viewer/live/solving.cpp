#include "viewer/live/solving.hpp"

#include <fmt/format.h>

#include "engine/clean/blend.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/sky/simulator/sky.hpp"
#include "jobs/calibrate/fit.hpp"
#include "jobs/calibrate/self_calibration.hpp"
#include "jobs/image/checkpoints.hpp"
#include "jobs/render/painting.hpp"
#include "jobs/render/render.hpp"

namespace uvsplat::live {
namespace {

/// The Taylor terms of Stokes I, as a mean over the channels and intervals; none without a model.
std::vector<HostImage> mean_model(const Request& request) {
  if (!request.start) return {};
  const ImagingOptions& options = request.options;
  require(options.data.selection.products.front() == Product::i &&
              !options.data.lines.subtracts_continuum(),
          "a solution needs a model of all of Stokes I; press Auto, which makes its own");
  std::vector<HostImage> terms(options.planes.nterms, HostImage(options.geometry()));
  const auto planes =
      static_cast<float>(options.planes.channels_out * options.planes.intervals_out);
  for (const auto& [id, plane] : request.start->pixels.planes) {
    if (id.product > 0) continue;
    for (const auto& [x, y, flux] : plane.pixels) terms.at(id.term).at(x, y) += flux / planes;
  }
  return terms;
}

}  // namespace

ImagingOptions reading_options(const OpenData& data, ImagingOptions options) {
  options.data = data.source;
  options.planes = data.planes;
  options.continues = false;
  options.start_model.clear();
  if (data.simulated) options.data.inputs.clear();
  return options;
}

Solved solve_gains(const Request& request, CalibrationOptions calibration,
                   const RunContext& context) {
  ImagingOptions options = request.as_imaged();
  std::optional<SimulationFile> simulation;
  if (request.data->simulated) options.data.inputs = {simulation.emplace(context).path()};
  if (options.is_mosaic()) options.data.shift = request.data->observation.phase_centre;
  if (options.gridder != "cpu")
    std::tie(options.gridder, options.kernel) = std::pair("auto", KernelRequest());
  if (!request.mask.empty())
    options.drawn_mask = std::make_shared<HostImage>(rasterize(request.mask, options.geometry()));
  calibration.keeps_excluded = true;
  options.calibration = calibration;
  const bool is_point = !calibration.automatic && !request.start;
  const SolvedGains solved = calibration.automatic
                                 ? self_calibrate(options, context)
                                 : calibrate_against(mean_model(request), options, context);
  const CalibrationReport& report = solved.calibration.report;
  const std::vector<Solve> kept = report.kept_rounds();
  if (kept.empty()) {
    return {nullptr, request.data->gains ? "The data confirm no further gains. If bad data have "
                                           "spoilt these, press Clear and solve again."
                                         : "The data confirm no gains, and are left as they were"};
  }
  if (calibration.automatic)
    return {solved.solutions,
            fmt::format("Kept {}, the last {}", counted(kept.size(), "round"),
                        format_schedule({&kept.back(), 1})),
            true};
  return {solved.solutions,
          (is_point ? "Against a point, " : "") + report.rounds.back().describe()};
}

ModelFit fit_components(const Request& request, const RunContext& context) {
  require(request.options.data.selection.products.front() == Product::i,
          "components are fitted to Stokes I; choose products that begin with it");
  DataOptions cuts = request.options.data;
  cuts.shift.reset();  // They are stored shifted.
  return uvsplat::fit_components(request.components,
                                 load_data(*request.data->replay(cuts.selection), cuts, context),
                                 FitOptions().max_iterations, context);
}

SharedModel model_of_components(const Request& request) {
  const ImageGeometry geometry = request.options.geometry();
  const double hz = request.data->observation.centre_frequency_hz;
  std::vector<PaintedSource> sources;
  for (const DifmapComponent& component : request.components) {
    const SkyComponent source = component.on_sky();
    sources.push_back(
        {pixel_of(geometry, {source.l, source.m}), source.flux_at(hz, hz), source.shape});
  }
  HostImage image(geometry);
  paint_band_limited(sources, DrawRequest().window, image);
  const auto model = std::make_shared<Model>();
  for (const PlaneId id : modelled_planes(request.options)) {
    if (id.product == 0 && id.term == 0) model->pixels.add(id, 0, image);
  }
  return model;
}

}  // namespace uvsplat::live
