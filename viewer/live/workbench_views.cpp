// The workbench's tasks that start from a finished dirty image, or from a plain one.

#include <cmath>

#include "engine/clean/blend.hpp"
#include "engine/clean/restore.hpp"
#include "viewer/live/scan.hpp"
#include "viewer/live/workbench.hpp"

namespace uvsplat::live {
namespace {

constexpr std::size_t baselines_listed = 12;

LinearPolarisation polarisation_of(const SharedImage& q, const SharedImage& u) {
  return {q, u, q ? measure_levels(*q).noise : 0};
}

}  // namespace

void Workbench::show_picture(const Request& request, const RunContext& context) {
  shown_ = Snapshot();
  static_cast<Settings&>(shown_) = request;
  shown_.beam = data_->picture->beam;
  shown_[ImageKind::restored] = plane_of(data_->picture->image);
  if (!data_->cube.planes.empty())
    shown_.planes = std::make_shared<PlaneList>(list_planes(data_->cube));
  if (data_->scan) {
    shown_.points = make_kspace_cloud(device_, *data_->scan);
    if (PlaneList planes = data_->scan->planes(); planes.size() > 1)
      shown_.planes = std::make_shared<PlaneList>(std::move(planes));
  }
  choose_plane(request, context);
  imaged_ = true;
}

void Workbench::choose_plane(const Request& request, const RunContext& context) {
  const PlaneId before = shown_.plane;
  if (shown_.planes) shown_.plane = nearest_plane(*shown_.planes, request.plane);
  if (request.moment == MomentKind::none) shown_.moment = MomentKind::none;
  if (!data_->picture) {
    forget_views();
    coloured_.reset();
    shown_.ripple.reset();
    shown_[ImageKind::model].reset();
    shown_.corrected = request.corrected && request.options.has_beam_image();
    samples_ = &full_->samples(shown_.plane, context);
    shown_.blank = samples_->empty();
    show_images(*full_);
    show_spectra(request);
  } else if (shown_.planes && data_->scan) {
    shown_[ImageKind::restored] = plane_of(data_->scan->slice(shown_.plane));
  } else if (shown_.planes) {
    if (!shown_.cube || before.product != shown_.plane.product)
      shown_.cube = read_cube(*data_, *shown_.planes, shown_.plane.product, context);
    show_file_plane(request);
  }
  chosen_ = {request.plane, request.corrected, request.moment, request.vectors};
}

void Workbench::show_file_plane(const Request& request) {
  const auto read = [&](const NamedPlane& plane) {
    return read_fits_image(data_->source.inputs.front(), data_->cube.planes[plane.place_in_file])
        .image;
  };
  SharedImage q;
  SharedImage u;
  for (const NamedPlane& plane : *shown_.planes) {
    if (plane.id.channel != shown_.plane.channel) continue;
    if (request.vectors && (plane.product == Product::q || plane.product == Product::u))
      (plane.product == Product::q ? q : u) = std::make_shared<HostImage>(read(plane));
    if (plane.id != shown_.plane || shown_.moment != MomentKind::none) continue;
    HostImage image = read(plane);
    shown_.blank = std::ranges::all_of(image.pixels, [](float pixel) { return std::isnan(pixel); });
    shown_[ImageKind::restored] = plane_of(std::move(image));
    shown_.beam = data_->beam_of(data_->cube.planes[plane.place_in_file]);
  }
  shown_.polarisation = polarisation_of(q, u);
}

/// What is taken from other planes than the one on show.
void Workbench::show_spectra(const Request& request) {
  if (shown_.options.planes.channels_out > 1) {
    Cube cube = full_->cube(shown_.plane, shown_.corrected);
    if (!shown_.cube || *shown_.cube != cube) shown_.cube = std::make_shared<Cube>(std::move(cube));
  }
  const std::vector<Product>& products = shown_.options.data.selection.products;
  const auto image_of = [&](Product product) {
    const std::size_t place = std::ranges::find(products, product) - products.begin();
    return request.vectors
               ? full_->best_image({shown_.plane.interval, shown_.plane.channel, place}, false)
               : nullptr;
  };
  shown_.polarisation = polarisation_of(image_of(Product::q), image_of(Product::u));
}

void Workbench::show_moments(const Request& request, const RunContext& context) {
  if (summed_ != shown_.cube) moments_ = make_moments(*shown_.cube, context);
  summed_ = shown_.cube;
  const auto& [maps, beam] = moments_;
  const std::array images{&maps.integral, &maps.velocity, &maps.dispersion, &maps.peak};
  shown_[ImageKind::restored] = plane_of(*images.at(static_cast<int>(request.moment) - 1));
  shown_.beam = beam;
  shown_.moment = request.moment;
}

/// Those that were made from the samples on show.
void Workbench::forget_views() {
  probe_.reset();
  gridded_.reset();
  traced_.reset();
  ripple_shares_.clear();
  charted_.reset();
}

void Workbench::take_options(const Settings& settings, const RunContext& context) {
  full_->session().update(session_options(settings));
  full_->session().catch_up(context);
  updated_ = shown_.options = settings.options;
  show_images(*full_);
}

void Workbench::make_mask(const MaskDrawing& drawing) {
  shown_.mask.reset();
  if (!drawing.empty()) shown_.mask = plane_of(rasterize(drawing, shown_.options.geometry()));
  masked_ = drawing;
}

void Workbench::clean(const Request& request, WorkLog& log, const RunContext& context) {
  if (steps_done_ != request.steps_asked) ++steps_done_;
  log.times = shown_.clean_times;
  make_exact(context);
  full_->session().step(context);
  full_->session().catch_up(context);
  start_is_final_ = false;
  show_images(*full_);
  show_spectra(request);
  shown_.clean_times = log.times;
  if (full_->session().cleaner())
    shown_.model =
        std::make_shared<Model>(Model{hold_models(full_->session().slices()), shown_.clean});
  if (chart_is_stale_ && !subset_ && request.options.components_per_step > 0)
    make_chart(request, context);
}

void Workbench::make_points(const SampleSet& points, Colouring colouring) {
  shown_.points =
      points.empty()
          ? nullptr
          : make_cloud(device_, points, shading_of(*data_, points, colouring, ripple_shares_));
  coloured_ = colouring;
  charted_.reset();
}

ChartSource Workbench::chart_source(const ChunkValues& model) const {
  const bool is_part =
      shown_.options.planes.channels_out > 1 && shown_.plane.channel != mfs_channel;
  return {shown_, *samples_, model, shown_.plane.product,
          is_part ? full_->band(shown_.plane) : ChannelEdges{0, INFINITY}};
}

ChunkValues Workbench::model_values(bool wanted, const RunContext& context) {
  return wanted && shown_[ImageKind::model] && !shown_.blank
             ? full_->predict_model(shown_.plane, context)
             : ChunkValues();
}

void Workbench::make_chart(const Request& request, const RunContext& context) {
  const ChunkValues model = model_values(request.chart.model || request.chart.residual, context);
  shown_.chart = std::make_shared<Chart>(
      live::make_chart(device_, request.chart, chart_source(model),
                       shading_of(*data_, *samples_, request.colouring, ripple_shares_), context));
  charted_ = request.chart;
  chart_is_stale_ = false;
}

void Workbench::find_lassoed(const std::shared_ptr<const Lasso>& lasso, const RunContext& context) {
  const ChunkValues model = model_values(lasso->chart.residual, context);
  shown_.lassoed = {lasso, std::make_shared<std::vector<BaselineSpan>>(
                               live::find_lassoed(*lasso, chart_source(model), context))};
}

void Workbench::make_grid(const GridRequest& request, const RunContext& context) {
  gridded_ = request;
  if (shown_.blank) {
    shown_.grid = std::make_shared<GridPicture>(GridPicture{.plane_count = 1});
    return;
  }
  if (!raster_) raster_ = find_gridder("raster").start(device_.share());
  if (!probe_) {
    const ImagingOptions& options = full_->session().options();
    const bool in_use = options.gridder == "raster" && options.method.w == WMethod::stacking &&
                        !options.has_planes() && !options.has_effects();
    // The method's own plan has the geometry of the image that is gridded for, which may be
    // coarser.
    const ImagingPlan& plan = full_->session().slices().front()->method().grid;
    probe_.emplace(*raster_, options, *samples_, in_use ? &plan : nullptr, context);
  }
  shown_.grid = probe_->picture(request, context);
}

void Workbench::trace_ripple(const std::optional<Bounds>& box, const RunContext& context) {
  traced_ = box;
  ripple_shares_.clear();
  shown_.ripple.reset();
  if (coloured_ == Colouring::ripple) coloured_.reset();
  ripple_is_stale_ = false;
  if (!box || shown_.blank) return;
  HostImage left = shown_[ImageKind::residual]->host();
  ChunkValues model;
  const std::optional<Beam>& beam = full_->beam(shown_.plane);
  if (const SharedPlane& cleaned = shown_[ImageKind::model];
      cleaned && beam && shown_.options.planes.nterms == 1) {
    const HostImage trusted = trusted_model(cleaned->host(), restore(cleaned->host(), left, *beam));
    HostImage doubtful = cleaned->host();
    blend(doubtful, trusted, 1, -1);
    left = restore(doubtful, std::move(left), *beam);
    // The channels' mean is no model of any one of them.
    if (shown_.plane.channel == mfs_channel) {
      model = full_->predict_model(shown_.plane, context);
      const ChunkValues taken = full_->predict(shown_.plane, doubtful, context);
      for (std::size_t c = 0; c < model.size(); ++c)
        std::ranges::transform(model[c], taken[c], model[c].begin(), std::minus());
    } else {
      model = full_->predict(shown_.plane, trusted, context);
    }
  } else {
    model = model_values(true, context);
  }
  const ImageGeometry geometry = shown_.options.geometry();
  const std::array corners{pixel_of(geometry, box->low), pixel_of(geometry, box->high)};
  const HostImage pattern = ripple_pattern(left, Bounds::of(corners));
  ripple_shares_ = ripple_shares(*samples_, model, full_->predict(shown_.plane, pattern, context));
  shown_.ripple = find_culprits(*samples_, ripple_shares_, data_->scans, baselines_listed);
}

}  // namespace uvsplat::live
