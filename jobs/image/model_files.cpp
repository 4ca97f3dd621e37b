#include "jobs/image/model_files.hpp"

#include <cmath>
#include <set>

#include <fmt/core.h>

#include "engine/clean/blend.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_flux.hpp"
#include "engine/formats/fits/provenance.hpp"
#include "engine/formats/fits/sky_regrid.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/spectral/spectral_plan.hpp"
#include "jobs/image/checkpoints.hpp"
#include "jobs/image/effects.hpp"
#include "jobs/image/held_models.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/image/tangent_plane.hpp"
#include "jobs/predict/model_checks.hpp"

namespace uvsplat {
namespace {

/// The options of the run whose models this one starts from.
ImagingOptions earlier_run(ImagingOptions options) {
  if (options.continues) return options;
  require(resolved(options.start_model) != resolved(OutputNames(options).prefix()),
          "--start-model names this run's own outputs; use --continue, or give another --name");
  options.name = options.start_model;
  if (files_to_continue(options).paths.empty() && options.planes.nterms == 1)
    options.cube = !options.cube;
  return options;
}

void check_shifted_model(const FitsPlanes& model, const UprightGrid& grid) {
  constexpr double tolerance_pixels = 0.01;
  if (model.geometry.width == grid.geometry.width &&
      model.geometry.height == grid.geometry.height &&
      misfit_pixels(model_map(model, grid.centre), grid) <= tolerance_pixels)
    return;
  reject_input(model.path,
               "its pixels are not this image's; give the size, scale and shift of the earlier "
               "run, or predict it, and image with --subtract-model instead");
}

}  // namespace

std::vector<ModelFile> model_files(const ImagingOptions& options, const PlaneLayout& layout) {
  if (options.facets.any()) return model_files(options, layout, ImageRole::model_fpb);
  return model_files(
      options, layout,
      options.wsclean_files && options.has_effects() ? ImageRole::model_pb : ImageRole::model);
}

std::vector<ModelFile> model_files(const ImagingOptions& options, const PlaneLayout& layout,
                                   ImageRole role) {
  const OutputNames names(options);
  const auto& plan = options.data.selection.spectral;
  // The data's channels then drift across the planes, and find theirs by frequency.
  const bool was_regridded = plan && !plan->grid.empty();
  std::vector<ModelFile> files;
  for (const PlaneId id : modelled_planes(options)) {
    if (was_regridded && names.in_cube(id) && id.channel > 0) continue;
    ModelFile file{.path = names.image(id, role),
                   .product = options.data.selection.products[id.product],
                   .interval = layout.steps_of(id.interval)};
    if (options.planes.nterms > 1) file.term = id.term;
    if (!was_regridded) {
      file.channels = layout.channels_of(id.channel);
      if (id.channel + 1 < options.planes.channels_out)
        file.channels->end = layout.channels_of(id.channel + 1).begin;
      if (names.in_cube(id)) file.cube_channel = id.channel;
    }
    files.push_back(file);
  }
  return files;
}

PredictReport predict_into_inputs(const ImagingOptions& options, std::vector<ModelFile> models,
                                  const RunContext& context) {
  // The model gets its w-terms whatever the image got, and at baselines that lie in no snapshot.
  MethodOptions method = options.has_effects() ? options.method : MethodOptions();
  if (method.w == WMethod::none || method.w == WMethod::snapshots) method.w = WMethod::automatic;
  // The model is that of the calibrated data.
  Selection selection = options.data.selection;
  selection.gains = {};
  // A continuum that was imaged on both sides of a line is wanted under the line too.
  selection.channel_gaps.clear();
  return run_predict({.inputs = options.data.inputs,
                      .selection = selection,
                      .models = std::move(models),
                      .shift = options.data.shift,
                      .wsclean_model = options.wsclean_model,
                      .effects = effect_options(options),
                      .zero_beyond_screens = !options.aterms.empty(),
                      .method = method,
                      .gridder = options.gridder,
                      .device = options.device,
                      .epsilon = options.epsilon,
                      .force = options.force,
                      .threads = options.threads,
                      .memory_bytes = options.memory_bytes},
                     context);
}

EarlierModels::EarlierModels(const ImagingOptions& own, const RunContext& context)
    : data_(own.data), option_(own.continues ? "--continue" : "--start-model") {
  const ImagingOptions options = earlier_run(own);
  const OutputNames names(options);
  const std::vector<PlaneId> ids = modelled_planes(options);
  for (const auto& [id, path] : files_to_continue(options).paths) {
    const bool in_cube = path != names.checkpoint(id);
    if (!files_.contains(path)) files_.emplace(path, read_fits_planes(path));
    const Product product = options.data.selection.products[id.product];
    std::vector<FitsPlane> planes = files_.at(path).planes;
    std::erase_if(planes, [&](const FitsPlane& plane) { return plane.product != product; });
    const int expected = in_cube ? options.planes.channels_out : 1;
    if (std::ssize(planes) != expected) {
      reject_input(path, fmt::format("has {} planes of {}, and this run makes {}; give the --pol, "
                                     "--channels-out and --cube of the earlier run",
                                     planes.size(), name_of(product), expected));
    }
    sources_[id] = {path, planes[in_cube ? id.channel : 0]};
  }
  if (sources_.empty()) {
    reject_input(
        names.image(ids.front(), ImageRole::model),
        fmt::format("is not there to continue from; give the {} and the planes of the earlier "
                    "run, or leave out {}",
                    own.continues ? "--name" : "prefix", option_));
  }
  if (sources_.size() == ids.size()) return;
  context.warning(fmt::format("{} of the {} planes have no earlier model, and start empty",
                              ids.size() - sources_.size(), ids.size()));
}

ImageGeometry EarlierModels::complete(ImageGeometry wanted, const SkyDirection& centre) const {
  const ImageGeometry& own = files_.begin()->second.geometry;
  if (wanted.width == 0) std::tie(wanted.width, wanted.height) = std::tie(own.width, own.height);
  if (wanted.scale_rad == 0) wanted.scale_rad = own.scale_rad;
  const TangentOffset offset = tangent_offset(data_, centre);
  for (const auto& [path, file] : files_) {
    if (offset.is_zero()) {
      check_model(file, wanted, centre);
    } else {
      check_shifted_model(
          file, {wanted, centre, {offset.reference_x(wanted), offset.reference_y(wanted)}});
    }
  }
  return wanted;
}

void EarlierModels::check_planes(const PlaneLayout& layout, const PlaneOptions& planes) const {
  const auto starts_with_its_interval = [&](const auto& entry) {
    return std::abs(files_.at(entry.second.path).start_time_s -
                    layout.observation_of(entry.first.interval, 0, {}).start_time_s) < 0.01;
  };
  // Models may be carried to another day's data, whose times are all different.
  const bool same_times = starts_with_its_interval(*sources_.begin());
  // A cube that records no bands may have a linear axis for uneven planes.
  std::set<std::filesystem::path> without_bands;
  for (const auto& [path, file] : files_) {
    if (file.planes.size() > 1 && !read_provenance(path)) without_bands.insert(path);
  }
  for (const auto& entry : sources_) {
    const auto& [id, source] = entry;
    if (same_times && !starts_with_its_interval(entry)) {
      reject_input(source.path,
                   "is the model of another time; give the --intervals-out and --interval of the "
                   "earlier run, or leave out " +
                       option_);
    }
    if (planes.channels_out == 1 || !source.plane.frequency_hz ||
        without_bands.contains(source.path))
      continue;
    const auto [low, high] = layout.edges_of(id.channel);
    const ChannelEdges& own = source.plane.band;
    const double shared = std::min(high, own.high_hz) - std::max(low, own.low_hz);
    if (shared > 0.5 * std::max(high - low, own.high_hz - own.low_hz) || own.high_hz == own.low_hz)
      continue;
    reject_input(source.path,
                 fmt::format("is the model of {} to {}, where this run has {} to {}; give the "
                             "--channels-out and the channels of the earlier run, or leave out {}",
                             format_frequency(own.low_hz), format_frequency(own.high_hz),
                             format_frequency(low), format_frequency(high), option_));
  }
}

void EarlierModels::load(SliceImager& slice) const {
  const Imaging& imaging = slice.imaging();
  const double reference_hz = slice.observation().centre_frequency_hz;
  for (std::size_t product = 0; product < slice.products(); ++product) {
    std::vector<HostImage> models;
    for (int term = 0; term < imaging.terms; ++term) {
      const auto found =
          sources_.find({slice.slice().interval, slice.slice().channel, product, term});
      if (found == sources_.end()) continue;
      const Source& source = found->second;
      HostImage model = read_fluxes(FitsPlaneReader(source.path), source.plane);
      model.geometry = imaging.geometry;
      zero_beyond_horizon(model);
      add_taylor_term(models, term, std::move(model), source.plane.frequency_hz.value_or(0),
                      reference_hz);
    }
    for (int term = 0; term < std::ssize(models); ++term)
      imaging.backend->upload(models[term], slice.model(product, term));
  }
}

}  // namespace uvsplat
