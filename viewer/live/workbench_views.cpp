// The workbench's tasks that start from a finished dirty image.

#include <cmath>

#include "engine/clean/beam_fit.hpp"
#include "engine/clean/restore.hpp"
#include "viewer/live/workbench.hpp"

namespace uvsplat::live {
namespace {

constexpr std::size_t baselines_listed = 12;

}  // namespace

Beam beam_for(const BeamRule& rule, const HostImage& psf, const RunContext& context) {
  if (rule.given) return *rule.given;
  const Beam fitted = fit_beam(psf, context);
  const double width_rad = std::sqrt(fitted.major_rad * fitted.minor_rad);
  return rule.circular ? Beam{width_rad, width_rad, 0} : fitted;
}

void Workbench::change_beam(const BeamRule& beam, const RunContext& context) {
  if (stack_) {
    stack_->change_beam(beam, context);
    shown_.beam_asked = beam;
    show_plane();
    return;
  }
  shown_.beam = beam_for(beam, shown_[ImageKind::psf]->host, context);
  shown_.beam_asked = beam;
  if (shown_[ImageKind::model]) restore_image();
}

void Workbench::restore_image() {
  shown_[ImageKind::restored] = plane_of(
      device_,
      restore(shown_[ImageKind::model]->host, shown_[ImageKind::residual]->host, *shown_.beam));
}

void Workbench::make_mask(const MaskDrawing& drawing) {
  shown_.mask.reset();
  if (!drawing.empty())
    shown_.mask = plane_of(device_, rasterize(drawing, imaged_->gridding.geometry));
  masked_ = drawing;
}

void Workbench::forget_cleaning() {
  cleaner_.reset();
  if (stack_) stack_->forget_cleaning();
  shown_[ImageKind::model].reset();
  shown_[ImageKind::residual] = shown_[ImageKind::restored] = shown_[ImageKind::dirty];
  shown_.clean = {};
  shown_.clean_times.clear();
  shown_.model_points.reset();
  model_points_stale_ = false;
}

void Workbench::clean(const Request& request, WorkLog& log, const RunContext& context) {
  if (steps_done_ != request.steps_asked) ++steps_done_;
  if (cleaner_ && cleaner_->finished(request.recipe)) return;
  log.times = shown_.clean_times;
  if (!cleaner_) {
    make_exact(context);
    cleaner_.emplace(backend_for(imaged_->gridding.gridder),
                     stack_ ? stack_->start_cleaning() : std::vector{imager_->start_cleaning()},
                     data_->observation().phase_centre);
  }
  std::shared_ptr<const HostImage> mask;
  if (shown_.mask) mask = {shown_.mask, &shown_.mask->host};
  cleaner_->step(request.recipe, mask, context);
  if (stack_) {
    stack_->restore(context);
    show_plane();
  } else {
    const StageTimer timer(context, "restore");
    shown_[ImageKind::model] = plane_of(device_, imager_->backend(), imager_->model());
    shown_[ImageKind::residual] = plane_of(device_, imager_->backend(), imager_->residual());
    restore_image();
    shown_.clean = cleaner_->progress({});
    shown_.model_flux_jy = shown_.clean.current.model_flux_jy;
    model_points_stale_ = true;
  }
  shown_.clean_times = log.times;
  if (model_points_stale_ && !subset_ && request.recipe.components_per_step > 0)
    make_model_points(context);
}

void Workbench::make_points(const SampleSet& points, Colouring colouring) {
  shown_.points =
      points.empty() ? nullptr : make_cloud(device_, *data_, points, colouring, ripple_shares_);
  coloured_ = colouring;
}

void Workbench::make_model_points(const RunContext& context) {
  model_points_stale_ = false;
  shown_.model_points = make_model_cloud(device_, samples(), predict_model(context));
}

void Workbench::make_grid(const GridRequest& request, const RunContext& context) {
  gridded_ = request;
  if (shown_.blank) {
    shown_.grid = std::make_shared<GridPicture>(GridPicture{.plane_count = 1});
    return;
  }
  if (!probe_)
    probe_.emplace(backend_for("raster"), shown_.settings.gridding, samples(),
                   stack_ ? nullptr : &imager_->plan(), context);
  shown_.grid = probe_->picture(request, context);
}

void Workbench::trace_ripple(const std::optional<Bounds>& box, const RunContext& context) {
  traced_ = box;
  ripple_shares_.clear();
  shown_.ripple.reset();
  if (coloured_ == Colouring::ripple) coloured_.reset();
  if (!box || shown_.blank) return;

  const ChunkValues model = cleaner_ ? predict_model(context) : ChunkValues();
  const ImageGeometry& geometry = imaged_->gridding.geometry;
  const std::array corners{pixel_of(geometry, box->low), pixel_of(geometry, box->high)};
  Backend& backend = backend_for(imaged_->gridding.gridder);
  const auto pattern = backend.make_image(geometry);
  backend.upload(ripple_pattern(shown_[ImageKind::residual]->host, Bounds::of(corners)), *pattern);
  ripple_shares_ = ripple_shares(samples(), model, predict(*pattern, context));
  shown_.ripple = rank_baselines(samples(), ripple_shares_, baselines_listed);
}

}  // namespace uvsplat::live
