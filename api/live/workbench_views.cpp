// The workbench's tasks that start from a finished dirty image.

#include "api/live/workbench.hpp"
#include "engine/imaging/beam_fit.hpp"
#include "engine/imaging/restore.hpp"

namespace uvsplat::live {
namespace {

constexpr std::size_t baselines_listed = 12;

}  // namespace

void Workbench::change_beam(const std::optional<Beam>& beam, const RunContext& context) {
  shown_.beam = beam ? *beam : fit_beam(shown_[ImageKind::psf]->host, context);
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
    cleaner_.emplace(*imager_);
  }
  std::shared_ptr<const HostImage> mask;
  if (shown_.mask) mask = {shown_.mask, &shown_.mask->host};
  cleaner_->step(request.recipe, mask, context);
  {
    const StageTimer timer(context, "restore");
    shown_[ImageKind::model] = plane_of(device_, imager_->backend(), cleaner_->model());
    shown_[ImageKind::residual] = plane_of(device_, imager_->backend(), cleaner_->residual());
    restore_image();
  }
  shown_.clean = cleaner_->progress();
  shown_.clean_times = log.times;
  model_points_stale_ = true;
  if (!subset_ && request.recipe.components_per_step > 0) make_model_points(context);
}

void Workbench::make_points(const Imager& imager, Colouring colouring) {
  shown_.points = make_cloud(device_, *data_, imager.data().samples, colouring, ripple_shares_);
  coloured_ = colouring;
}

void Workbench::make_model_points(const RunContext& context) {
  model_points_stale_ = false;
  imager_->measurement().forward(cleaner_->model(), context);
  shown_.model_points =
      make_model_cloud(device_, imager_->data().samples, imager_->measurement().prediction());
}

void Workbench::make_grid(const GridRequest& request, const RunContext& context) {
  gridded_ = request;
  if (!probe_) probe_.emplace(backend_for("raster"), *imager_, context);
  shown_.grid = probe_->picture(request, context);
}

void Workbench::trace_ripple(const std::optional<Bounds>& box, const RunContext& context) {
  traced_ = box;
  ripple_shares_.clear();
  shown_.ripple.reset();
  if (coloured_ == Colouring::ripple) coloured_.reset();
  if (!box) return;

  MeasurementOperator& measurement = imager_->measurement();
  ChunkValues model;
  if (cleaner_) {
    measurement.forward(cleaner_->model(), context);
    model = measurement.prediction();
  }
  const ImageGeometry& geometry = imaged_->gridding.geometry;
  const std::array corners{pixel_of(geometry, box->low), pixel_of(geometry, box->high)};
  const auto pattern = imager_->backend().make_image(geometry);
  imager_->backend().upload(ripple_pattern(shown_[ImageKind::residual]->host, Bounds::of(corners)),
                            *pattern);
  measurement.forward(*pattern, context);
  const SampleSet& samples = imager_->data().samples;
  ripple_shares_ = ripple_shares(samples, model, measurement.prediction());
  shown_.ripple = rank_baselines(samples, ripple_shares_, baselines_listed);
}

}  // namespace uvsplat::live
