// The workbench's tasks that start from a finished dirty image, or from a plain one.

#include <cmath>

#include "viewer/live/scan.hpp"
#include "viewer/live/workbench.hpp"

namespace uvsplat::live {
namespace {

constexpr std::size_t baselines_listed = 12;

}  // namespace

void Workbench::show_picture(const Request& request) {
  shown_ = Snapshot();
  static_cast<Settings&>(shown_) = request;
  shown_.beam = data_->picture->beam;
  shown_[ImageKind::restored] = plane_of(device_, data_->picture->image);
  if (!data_->cube.empty()) shown_.planes = std::make_shared<PlaneList>(list_planes(data_->cube));
  if (data_->scan) {
    shown_.points = make_kspace_cloud(device_, *data_->scan);
    if (PlaneList planes = data_->scan->planes(); planes.size() > 1)
      shown_.planes = std::make_shared<PlaneList>(std::move(planes));
  }
  choose_plane(request, {});
  imaged_ = true;
}

void Workbench::choose_plane(const Request& request, const RunContext& context) {
  chosen_ = {request.plane, request.corrected};
  if (shown_.planes) shown_.plane = nearest_plane(*shown_.planes, request.plane);
  if (!data_->picture) {
    forget_views();
    coloured_.reset();
    shown_.ripple.reset();
    shown_.model_points.reset();
    shown_[ImageKind::model].reset();
    shown_.corrected = request.corrected && request.options.has_beam_image();
    samples_ = &full_->samples(shown_.plane, context);
    shown_.blank = samples_->empty();
    show_images(*full_);
  } else if (shown_.planes && data_->scan) {
    shown_[ImageKind::restored] = plane_of(device_, data_->scan->slice(shown_.plane));
  } else if (shown_.planes) {
    FitsImage plane =
        read_fits_image(data_->source.inputs.front(), data_->cube[shown_.plane.channel]);
    shown_.blank =
        std::ranges::all_of(plane.image.pixels, [](float pixel) { return std::isnan(pixel); });
    shown_[ImageKind::restored] = plane_of(device_, std::move(plane.image));
  }
}

/// Those that were made from the samples on show.
void Workbench::forget_views() {
  probe_.reset();
  gridded_.reset();
  traced_.reset();
  ripple_shares_.clear();
  model_points_stale_ = false;
}

void Workbench::take_options(const Settings& settings, const RunContext& context) {
  full_->session().update(session_options(settings));
  full_->session().catch_up(context);
  updated_ = shown_.options = settings.options;
  show_images(*full_);
}

void Workbench::make_mask(const MaskDrawing& drawing) {
  shown_.mask.reset();
  if (!drawing.empty())
    shown_.mask = plane_of(device_, rasterize(drawing, shown_.options.geometry()));
  masked_ = drawing;
}

void Workbench::clean(const Request& request, WorkLog& log, const RunContext& context) {
  if (steps_done_ != request.steps_asked) ++steps_done_;
  log.times = shown_.clean_times;
  make_exact(context);
  full_->session().step(context);
  full_->session().catch_up(context);
  show_images(*full_);
  shown_.clean_times = log.times;
  if (model_points_stale_ && !subset_ && request.options.components_per_step > 0)
    make_model_points(context);
}

void Workbench::make_points(const SampleSet& points, Colouring colouring) {
  shown_.points =
      points.empty() ? nullptr : make_cloud(device_, *data_, points, colouring, ripple_shares_);
  coloured_ = colouring;
}

void Workbench::make_model_points(const RunContext& context) {
  model_points_stale_ = false;
  shown_.model_points =
      make_model_cloud(device_, *samples_, full_->predict_model(shown_.plane, context));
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
  if (!box || shown_.blank) return;

  const ChunkValues model =
      shown_[ImageKind::model] ? full_->predict_model(shown_.plane, context) : ChunkValues();
  const ImageGeometry geometry = shown_.options.geometry();
  const std::array corners{pixel_of(geometry, box->low), pixel_of(geometry, box->high)};
  const HostImage pattern = ripple_pattern(shown_[ImageKind::residual]->host, Bounds::of(corners));
  ripple_shares_ = ripple_shares(*samples_, model, full_->predict(shown_.plane, pattern, context));
  shown_.ripple = rank_baselines(*samples_, ripple_shares_, baselines_listed);
}

}  // namespace uvsplat::live
