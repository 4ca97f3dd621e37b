#include "jobs/lines/continuum_image.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>

#include "engine/spectral/spectral_plan.hpp"
#include "jobs/lines/continuum_model.hpp"
#include "jobs/lines/line_channels.hpp"

namespace uvsplat {
namespace {

/// The run's thresholds and masks are those of the line, so this is cleaned to the default depth.
ImagingOptions continuum_options(ImagingOptions options, const RunContext& context) {
  options.planes = {
      .join_polarizations = options.planes.joins_products(),
      .nterms = line_free_tells_slope(options, context) && options.aterms.empty() ? 2 : 1};
  SpectralPlan plan = *options.data.selection.spectral;
  plan.only_line_free = true;
  plan.grid.clear();
  options.data.selection.spectral = std::make_shared<SpectralPlan>(plan);
  options.data.lines = {};
  options.calibration = {};
  options.reuse_psf = options.reuse_dirty = "";
  if (options.has_mean_beam() && !options.facets.beam) options.primary_beam = {};
  options.apply_primary_beam = false;
  options.compress = options.continues = options.verify = false;
  options.start_model.clear();
  options.reuse_psf.clear();
  options.reuse_dirty.clear();
  static_cast<CleanOptions&>(options) = {};
  static_cast<RestoreOptions&>(options) = {};
  static_cast<OutputOptions&>(options) = {.name = OutputNames(options).prefix() + "-continuum",
                                          .command_line = options.command_line};
  return options;
}

void share(ContinuumModel& model, ImageGeometry& geometry, int terms, Team& team) {
  team.broadcast(bytes_of(geometry));
  for (ContinuumModel::Series& series : model.products) {
    team.broadcast(bytes_of(series.reference_hz));
    series.terms.resize(terms, HostImage(geometry));
    for (HostImage& term : series.terms)
      team.broadcast(std::as_writable_bytes(std::span(term.pixels)));
  }
}

}  // namespace

std::vector<std::filesystem::path> image_continuum(ImagingOptions& options, bool writes_files,
                                                   Team& team, const RunContext& context) {
  context.notice("Imaging the continuum");
  const ImagingOptions own = continuum_options(options, context);
  ContinuumModel model{std::vector<ContinuumModel::Series>(own.data.selection.products.size())};
  std::map<std::size_t, HostImage> beams;
  const auto take = [&](const PlaneLabel& label, const HostImage& image, const ImageHeader&) {
    if (label.role == ImageRole::beam && label.weight > 0) beams[label.id.product] = image;
    if (label.role != ImageRole::model) return;
    ContinuumModel::Series& series = model.products[label.id.product];
    series.reference_hz = label.observation.centre_frequency_hz;
    series.terms.resize(own.planes.nterms);
    series.terms[label.id.term] = label.weight > 0 ? image : HostImage(image.geometry);
  };
  const ImagingReport report = run_imaging(own, context, {writes_files, take}, team);
  for (const auto& [product, beam] : beams) {
    for (HostImage& term : model.products[product].terms) {
      for (std::size_t i = 0; i < term.pixels.size(); ++i)
        term.pixels[i] /= std::max(beam.pixels[i], static_cast<float>(own.beam_limit));
    }
  }
  ImageGeometry geometry = report.plan.geometry;
  share(model, geometry, own.planes.nterms, team);
  std::tie(options.width, options.height, options.scale_rad) =
      std::tie(geometry.width, geometry.height, geometry.scale_rad);
  options.continuum = std::make_shared<ContinuumModel>(std::move(model));
  context.notice("Imaging the line");
  return report.outputs;
}

}  // namespace uvsplat
