#include "viewer/live/workbench.hpp"

#include <fmt/core.h>

#include "compute/registry.hpp"
#include "engine/gpu/commands.hpp"

namespace uvsplat::live {
namespace {

bool is_large(const OpenData& data, std::uint64_t preview_samples) {
  return data.samples.data.counts.kept > preview_samples;
}

}  // namespace

Workbench::Workbench(const gpu::DeviceOptions& device, std::uint64_t preview_samples,
                     std::function<void(const Snapshot&)> publish)
    : device_(device),
      shared_device_(device),
      preview_samples_(preview_samples),
      publish_(std::move(publish)) {
  // OpenGL shares nothing with Vulkan, and goes by the other options.
  shared_device_.shared = device_.share().shared;
  if (preview_samples_ == 0) preview_samples_ = device_.info().software ? 450'000 : 2'000'000;
}

double Workbench::device_seconds() {
  double seconds = device_.commands().device_seconds();
  for (const auto& [name, backend] : backends_) {
    if (backend->gpu_device()) seconds += backend->device_seconds();
  }
  return seconds;
}

Backend& Workbench::backend_for(const std::string& gridder) {
  if (!backends_.contains(gridder))
    backends_.emplace(gridder, find_gridder(gridder).start(shared_device_));
  return *backends_.at(gridder);
}

Task Workbench::next_task(const Request& request) const {
  const Settings& settings = request.settings;
  if (!settings.data) return Task::none;
  if (settings != imaged_) {
    const bool preview = is_large(*settings.data, preview_samples_) && settings != previewed_;
    return preview ? Task::preview : Task::image;
  }
  if (request.plane != chosen_) return Task::plane;
  if (settings.data->picture) return Task::none;
  if (request.beam_rule() != shown_.beam_asked) return Task::beam;
  if (request.recipe.mask != masked_) return Task::mask;
  if (request.resets_asked != resets_done_) return Task::reset;
  if (request.ripple != traced_) return Task::ripple;
  if (request.colouring != coloured_) return Task::points;
  if (request.grid && request.grid != gridded_) return Task::grid;
  if (request.moving) return Task::none;
  const bool unfinished = !cleaner_ || !cleaner_->finished(request.recipe);
  if (request.steps_asked != steps_done_ || (request.cleaning && unfinished)) return Task::clean;
  return model_points_stale_ ? Task::model_points : Task::none;
}

bool Workbench::comes_first(Task task) const {
  return task == Task::preview || (task == Task::image && !subset_);
}

void Workbench::run(Task task, const Request& request, WorkLog& log, const std::stop_token& stop) {
  if (task == Task::clean && request.recipe.script.empty() && shown_.mask &&
      shown_.mask->levels.maximum == 0) {
    steps_done_ = request.steps_asked;
    throw UsageError(
        "the mask holds no pixel of this image; draw a larger shape, or clear the mask");
  }
  try {
    dispatch(task, request, log, RunContext(log, stop));
  } catch (...) {
    // A task that breaks off can leave the operator and the model at odds, so start them afresh.
    steps_done_ = request.steps_asked;
    if (task == Task::clean || stop.stop_requested()) imaged_.reset();
    throw;
  }
  publish_(shown_);
}

void Workbench::dispatch(Task task, const Request& request, WorkLog& log,
                         const RunContext& context) {
  switch (task) {
    case Task::preview:
      make_preview(request, log, context);
      break;
    case Task::image:
      make_image(request, log, context);
      break;
    case Task::plane:
      choose_plane(request.plane);
      break;
    case Task::beam:
      change_beam(request.beam_rule(), context);
      break;
    case Task::mask:
      make_mask(request.recipe.mask);
      break;
    case Task::reset:
      resets_done_ = request.resets_asked;
      forget_cleaning();
      break;
    case Task::points:
      make_points(samples(), request.colouring);
      break;
    case Task::grid:
      make_grid(*request.grid, context);
      break;
    case Task::ripple:
      trace_ripple(request.ripple, context);
      break;
    case Task::clean:
      clean(request, log, context);
      break;
    case Task::model_points:
      make_model_points(context);
      break;
    case Task::none:
      break;
  }
}

/// Lets go of all that these settings cannot use.
void Workbench::take_up(const Settings& settings) {
  imaged_.reset();
  cleaner_.reset();
  probe_.reset();
  stack_.reset();
  plane_samples_.clear();
  gridded_.reset();
  traced_.reset();
  ripple_shares_.clear();
  if (settings.data != data_) {
    previewer_.reset();
    imager_.reset();
    subset_.reset();
    data_ = settings.data;
  }
  if (imager_ && imager_->gridding() != settings.gridding) imager_.reset();
}

/// A weighting moves no point, so the cloud can stay unless it shows the weights.
bool Workbench::keeps_points(const Settings& settings) const {
  const Settings& before = shown_.settings;
  return shown_.points && !before.has_planes() && coloured_ && coloured_ != Colouring::weight &&
         coloured_ != Colouring::ripple && before.data == settings.data &&
         before.cuts == settings.cuts &&
         before.gridding.geometry.scale_rad == settings.gridding.geometry.scale_rad;
}

void Workbench::make_preview(const Request& request, WorkLog& log, const RunContext& context) {
  const Settings& settings = request.settings;
  take_up(settings);
  previewed_.reset();
  const auto all = static_cast<double>(data_->samples.data.counts.kept);
  if (!subset_)
    subset_ = subset_of(data_->samples, static_cast<double>(preview_samples_) / 3 / all);
  // Only speed counts here, whichever gridder is to make the full image.
  const Gridding rough{settings.gridding.geometry, device_.info().software ? "cpu" : "raster",
                       greatest_epsilon};
  if (!previewer_ || previewer_->gridding() != rough)
    previewer_.emplace(*subset_, backend_for(rough.gridder), rough);
  try {
    previewer_->image(settings.cuts, settings.weighting, context);
    const bool points_stay = keeps_points(settings);
    show_dirty(*previewer_, settings, request.beam_rule(), context);
    shown_.share = static_cast<double>(subset_->data.counts.kept) / all;
    shown_.imaging_times = log.times;
    publish_(shown_);
    context.check_stop();
    if (!points_stay) make_points(previewer_->data().samples, request.colouring);
  } catch (const InputError&) {
    // The subset may lack the few samples that are left. If the whole set does too, it will say so.
    context.check_stop();
  }
  previewed_ = settings;
}

void Workbench::make_image(const Request& request, WorkLog& log, const RunContext& context) {
  const Settings& settings = request.settings;
  take_up(settings);
  if (data_->picture) {
    show_picture(settings);
    choose_plane(request.plane);
    imaged_ = settings;
    return;
  }
  bool same_points = false;
  if (settings.has_planes()) {
    make_planes(request, context);
  } else {
    if (!imager_)
      imager_.emplace(data_->samples, backend_for(settings.gridding.gridder), settings.gridding);
    imager_->image(settings.cuts, settings.weighting, context);
    same_points = keeps_points(settings) && shown_.points->samples == imager_->data().extent.count;
    show_dirty(*imager_, settings, request.beam_rule(), context);
    chosen_ = request.plane;
  }
  shown_.warnings = data_->warnings;
  shown_.warnings.insert(shown_.warnings.end(), log.warnings.begin(), log.warnings.end());
  shown_.imaging_times = log.times;
  imaged_ = settings;
  previewed_.reset();
  resets_done_ = request.resets_asked;
  if (!same_points) coloured_.reset();
  // In a drag the next request comes before any later task would, so these cannot wait for one.
  if (!request.moving) return;
  if (request.colouring != coloured_) make_points(samples(), request.colouring);
  if (request.recipe.mask != masked_) make_mask(request.recipe.mask);
  if (request.grid) make_grid(*request.grid, context);
}

void Workbench::show_dirty(const Imager& imager, const Settings& settings, const BeamRule& beam,
                           const RunContext& context) {
  const SharedPlane dirty = plane_of(device_, imager.backend(), imager.dirty());
  const SharedPlane psf = plane_of(device_, imager.backend(), imager.psf());
  if (!std::ranges::all_of(dirty->host.pixels, [](float pixel) { return std::isfinite(pixel); })) {
    throw InputError(fmt::format(
        "{}: some visibilities are too large for a 32-bit image; flag them", imager.data().origin));
  }
  const Beam used = beam_for(beam, psf->host, context);
  begin_showing(settings, imager.plan(), imager.gridding().gridder);
  shown_[ImageKind::psf] = psf;
  shown_[ImageKind::dirty] = dirty;
  shown_.beam = used;
  shown_.beam_asked = beam;
  shown_.counts = imager.data().counts;
  forget_cleaning();
}

void Workbench::begin_showing(const Settings& settings, const ImagingPlan& plan,
                              const std::string& gridder) {
  if (shown_.settings.data != data_) shown_ = {};
  if (shown_.settings.gridding.geometry != settings.gridding.geometry) {
    shown_.mask.reset();
    masked_.reset();
  }
  shown_.settings = settings;
  // A preview keeps the list, so that the slider does not come and go.
  if (!settings.has_planes()) shown_.planes.reset();
  shown_.plane = {};
  shown_.blank = false;
  shown_.share = 1;
  shown_.plan = fmt::format("{}; {}", describe(find_gridder(gridder), plan),
                            backend_for(gridder).device_name());
  shown_.ripple.reset();
}

void Workbench::make_exact(const RunContext& context) {
  if (stack_ || imager_->exact()) return;
  probe_.reset();
  gridded_.reset();
  imager_->make_exact(context);
  auto ripple = shown_.ripple;
  show_dirty(*imager_, *imaged_, shown_.beam_asked, context);
  shown_.ripple = std::move(ripple);
}

Saved Workbench::save(const SaveRequest& wanted, const Request& request, WorkLog& log,
                      const std::stop_token& stop) {
  if (request.settings != imaged_ || (!imager_ && !stack_)) {
    throw UsageError("these settings made no image; change them until they do, and try again");
  }
  const RunContext context(log, stop);
  try {
    make_exact(context);
  } catch (...) {
    imaged_.reset();
    throw;
  }
  publish_(shown_);
  return save_work(wanted, shown_, cleaner_ ? cleaner_->steps() : std::vector<StepTaken>(),
                   std::bind_front(&Workbench::emit_images, this), context);
}

void Workbench::emit_images(const PlaneSink& sink) const {
  if (stack_) return stack_->emit(sink);
  PlaneLabel label = label_plane(data_->layout_within(imaged_->cuts, {}), {}, ImageRole::image,
                                 gridded_band(samples()));
  label.beam = shown_.beam;
  label.weight = label.gridded.weight;
  const auto emit = [&](ImageRole role, ImageKind kind) {
    label.role = role;
    sink(label, shown_[kind]->host);
  };
  emit(ImageRole::psf, ImageKind::psf);
  emit(ImageRole::dirty, ImageKind::dirty);
  if (!cleaner_ || cleaner_->steps().empty()) return;
  emit(ImageRole::model, ImageKind::model);
  emit(ImageRole::residual, ImageKind::residual);
  emit(ImageRole::image, ImageKind::restored);
}

}  // namespace uvsplat::live
