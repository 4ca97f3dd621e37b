// The workbench's tasks where there are several planes.

#include <cmath>
#include <numeric>

#include "viewer/live/scan.hpp"
#include "viewer/live/workbench.hpp"

namespace uvsplat::live {

void Workbench::show_picture(const Settings& settings) {
  shown_ = {.settings = settings, .beam = data_->picture->beam};
  shown_[ImageKind::restored] = plane_of(device_, data_->picture->image);
  if (!data_->cube.empty()) shown_.planes = std::make_shared<PlaneList>(list_planes(data_->cube));
  if (!data_->scan) return;
  shown_.points = make_kspace_cloud(device_, *data_->scan);
  if (PlaneList planes = data_->scan->planes(); planes.size() > 1)
    shown_.planes = std::make_shared<PlaneList>(std::move(planes));
}

void Workbench::make_planes(const Request& request, const RunContext& context) {
  const Settings& settings = request.settings;
  imager_.reset();
  stack_.emplace(settings, backend_for(settings.gridding.gridder), request.beam_rule(), context);
  begin_showing(settings, stack_->plan(), settings.gridding.gridder);
  shown_.beam_asked = request.beam_rule();
  shown_.counts = stack_->counts();
  shown_.planes = std::make_shared<PlaneList>(stack_->list());
  shown_.clean_times.clear();
  choose_plane(request.plane);
}

void Workbench::choose_plane(PlaneId wanted) {
  chosen_ = wanted;
  if (!shown_.planes) return;
  shown_.plane = nearest_plane(*shown_.planes, wanted);
  if (data_->scan) {
    shown_[ImageKind::restored] = plane_of(device_, data_->scan->slice(shown_.plane));
    return;
  }
  if (data_->picture) {
    FitsImage plane =
        read_fits_image(data_->source.inputs.front(), data_->cube[shown_.plane.channel]);
    shown_.blank =
        std::ranges::all_of(plane.image.pixels, [](float pixel) { return std::isnan(pixel); });
    shown_[ImageKind::restored] = plane_of(device_, std::move(plane.image));
    return;
  }
  probe_.reset();
  gridded_.reset();
  traced_.reset();
  coloured_.reset();
  ripple_shares_.clear();
  shown_.ripple.reset();
  shown_.model_points.reset();
  plane_samples_ = stack_->samples(shown_.plane);
  shown_.blank = plane_samples_.empty();
  show_plane();
}

void Workbench::show_plane() {
  // A blank plane has no dirty image but that of its first term.
  PlaneId id = shown_.plane;
  if (shown_.blank) id.term = 0;
  const auto upload = [&](ImageRole role, const SharedPlane& otherwise) {
    const PlaneStack::Finished* found = stack_->find(id, role);
    return found != nullptr ? plane_of(device_, found->image) : otherwise;
  };
  shown_[ImageKind::psf] = upload(ImageRole::psf, {});
  const SharedPlane dirty = shown_[ImageKind::dirty] = upload(ImageRole::dirty, {});
  const SharedPlane model = shown_[ImageKind::model] = upload(ImageRole::model, {});
  shown_[ImageKind::residual] = upload(ImageRole::residual, dirty);
  shown_[ImageKind::restored] = upload(ImageRole::image, dirty);
  shown_.beam = stack_->find(id, ImageRole::psf)->label.beam;
  shown_.clean = cleaner_ ? cleaner_->progress(id) : CleanProgress();
  shown_.model_flux_jy =
      model ? std::accumulate(model->host.pixels.begin(), model->host.pixels.end(), 0.0) : 0;
  model_points_stale_ = model && !shown_.blank;
}

const SampleSet& Workbench::samples() const {
  return stack_ ? plane_samples_ : imager_->data().samples;
}

ChunkValues Workbench::predict(const Image& image, const RunContext& context) {
  if (stack_) return stack_->predict(shown_.plane, image, context);
  imager_->measurement().forward(image, context);
  return imager_->measurement().prediction();
}

ChunkValues Workbench::predict_model(const RunContext& context) {
  return stack_ ? stack_->predict_model(shown_.plane, context) : predict(imager_->model(), context);
}

}  // namespace uvsplat::live
