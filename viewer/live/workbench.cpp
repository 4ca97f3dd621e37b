#include "viewer/live/workbench.hpp"

#include <numeric>

#include <fmt/core.h>

#include "engine/core/host_memory.hpp"
#include "engine/gpu/commands.hpp"

namespace uvsplat::live {
namespace {

using Stage = ImagingSession::Stage;

/// Only speed counts here, whatever is to make the full image.
ImagingOptions roughly(ImagingOptions options, bool software) {
  options.data.selection.products.resize(1);
  options.planes = {};
  options.gridder = software ? "cpu" : "raster";
  options.epsilon = max_epsilon;
  options.kernel = {};
  options.method = {.w = options.has_effects() ? WMethod::automatic : WMethod::stacking};
  options.compress = options.continues = options.verify = options.save_source_list = false;
  options.start_model.clear();
  return options;
}

}  // namespace

Workbench::Workbench(const gpu::DeviceOptions& device, std::uint64_t preview_samples,
                     std::function<void(const Snapshot&)> publish)
    : device_(device), preview_samples_(preview_samples), publish_(std::move(publish)) {
  if (preview_samples_ == 0) preview_samples_ = device_.info().software ? 450'000 : 2'000'000;
}

double Workbench::device_seconds() {
  return device_.commands().device_seconds() + ended_preview_seconds_ +
         (preview_ ? preview_->session().device_seconds() : 0) +
         (full_ ? full_->session().device_seconds() : 0);
}

ImagingOptions Workbench::session_options(const Settings& settings) const {
  ImagingOptions options = settings.as_imaged();
  // OpenGL shares nothing with Vulkan, and goes by the other options.
  options.device.shared = device_.share().shared;
  if (shown_.mask) options.drawn_mask = {shown_.mask, &shown_.mask->host()};
  return options;
}

Task Workbench::next_task(const Request& request) const {
  if (!request.data || request.halted) return Task::none;
  if (!imaged_ || !request.same_dirty_images(shown_)) {
    const bool previewed = previewed_ && request.same_dirty_images(*previewed_);
    return request.data->counts.kept > preview_samples_ && !previewed ? Task::preview : Task::image;
  }
  if (std::tuple(request.plane, request.corrected, request.moment, request.vectors) != chosen_)
    return Task::plane;
  const bool needs_moments = request.moment != MomentKind::none && shown_.cube &&
                             shown_.cube->line.rest_hz > 0 &&
                             (shown_.moment != request.moment || summed_ != shown_.cube);
  if (request.data->picture) return needs_moments ? Task::moments : Task::none;
  if (request.mask != masked_) return Task::mask;
  const HostImage* mask = shown_.mask ? &shown_.mask->host() : nullptr;
  if (request.options != updated_ || mask != full_->session().options().drawn_mask.get())
    return Task::options;
  if (request.resets_asked != resets_done_ || (request.start != start_ && !request.moving))
    return Task::reset;
  if (request.lasso && request.lasso != shown_.lassoed.first) return Task::lasso;
  if (request.ripple != traced_ && !request.moving) return Task::ripple;
  if (request.colouring != coloured_) return Task::points;
  if (request.chart != charted_) return Task::chart;
  if (request.grid && request.grid != gridded_) return Task::grid;
  if (request.moving) return Task::none;
  const bool unfinished = full_->session().stage() != Stage::done && !request.start_is_final;
  if (request.steps_asked != steps_done_ || (request.cleaning && unfinished)) return Task::clean;
  if (request.ripple && ripple_is_stale_) return Task::ripple;
  return chart_is_stale_ ? Task::chart : needs_moments ? Task::moments : Task::none;
}

bool Workbench::comes_first(Task task) const {
  return task == Task::preview || (task == Task::image && !subset_);
}

void Workbench::run(Task task, const Request& request, WorkLog& log, const std::stop_token& stop) {
  if (task == Task::clean && shown_.mask && shown_.mask->levels.maximum == 0) {
    steps_done_ = request.steps_asked;
    throw UsageError(
        "the mask holds no pixel of this image; draw a larger shape, or clear the mask");
  }
  try {
    dispatch(task, request, log, RunContext(log, stop));
  } catch (...) {
    steps_done_ = request.steps_asked;
    if (stop.stop_requested() || (full_ && full_->session().stage() < Stage::clean))
      imaged_ = false;
    throw;
  }
  publish_(shown_);
}

void Workbench::dispatch(Task task, const Request& request, WorkLog& log,
                         const RunContext& context) {
  switch (task) {
    case Task::preview:
      return make_preview(request, log, context);
    case Task::image:
      return make_image(request, log, context);
    case Task::plane:
      return choose_plane(request, context);
    case Task::mask:
      return make_mask(request.mask);
    case Task::reset:
      restart(request);
      full_->restart(start_);
      [[fallthrough]];
    case Task::options:
      take_options(request, context);
      return show_spectra(request);
    case Task::points:
      return make_points(*samples_, request.colouring);
    case Task::grid:
      return make_grid(*request.grid, context);
    case Task::ripple:
      return trace_ripple(request.ripple, context);
    case Task::clean:
      return clean(request, log, context);
    case Task::chart:
      return make_chart(request, context);
    case Task::lasso:
      return find_lassoed(request.lasso, context);
    case Task::moments:
      return show_moments(request, context);
    case Task::none:
      return;
  }
}

/// A drag shows dirty images alone, which take half as long.
void Workbench::restart(const Request& request) {
  start_ = request.moving ? nullptr : request.start;
  start_is_final_ = request.start_is_final;
  shown_.model = request.start;
  shown_.resets = resets_done_ = request.resets_asked;
  shown_.clean_times.clear();
}

/// Lets go of all that these settings cannot use.
void Workbench::take_up(const Settings& settings) {
  imaged_ = false;
  forget_views();
  if (settings.data == data_) return;
  preview_.reset();
  full_.reset();
  subset_.reset();
  data_ = settings.data;
}

/// A weighting moves no point, so the cloud can stay unless it shows the weights.
bool Workbench::keeps_points(const Settings& settings) const {
  const ImagingOptions& before = shown_.options;
  return shown_.points && !before.has_planes() && !before.compress && coloured_ &&
         coloured_ != Colouring::weight && coloured_ != Colouring::ripple &&
         shown_.data == settings.data && before.data == settings.options.data &&
         before.scale_rad == settings.options.scale_rad;
}

void Workbench::make_preview(const Request& request, WorkLog& log, const RunContext& context) {
  take_up(request);
  previewed_.reset();
  const auto all = static_cast<double>(data_->counts.kept);
  if (!subset_) {
    return_freed_memory();
    subset_.emplace(data_->subset(static_cast<double>(preview_samples_) / 3 / all));
  }
  if (!preview_) preview_.emplace(*subset_);
  try {
    preview_->image(roughly(session_options(request), device_.info().software), nullptr, context);
    const bool points_stay = keeps_points(request);
    begin_showing(*preview_, request);
    restart(request);
    start_.reset();
    show_images(*preview_);
    shown_.share = static_cast<double>(subset_->counts.kept) / all;
    shown_.imaging_times = log.times;
    publish_(shown_);
    context.check_stop();
    if (!points_stay) make_points(preview_->samples({}, context), request.colouring);
  } catch (const InputError&) {
    // The subset may lack the few samples that are left. If the whole set does too, it will say so.
    context.check_stop();
  }
  previewed_ = request;
}

void Workbench::make_image(const Request& request, WorkLog& log, const RunContext& context) {
  take_up(request);
  if (data_->picture) return show_picture(request, context);
  if (!full_) full_.emplace(*data_);
  // Its grids are as large as the full image's, and only a drag uses them again soon.
  if (!request.moving && preview_) {
    ended_preview_seconds_ += preview_->session().device_seconds();
    preview_.reset();
  }
  try {
    full_->image(session_options(request), request.moving ? nullptr : request.start, context);
  } catch (const NoSamples&) {
    if (request.options.data == data_->source) throw;
    throw NoSamples(fmt::format(
        "{}: no sample is left to image; widen the ranges, take back an antenna, or undo an "
        "exclusion",
        data_->origin));
  }
  const bool same_points =
      keeps_points(request) && !request.options.has_planes() &&
      shown_.points->samples == full_->session().slices().front()->plan()->extent.count;
  const std::optional<Colouring> coloured = coloured_;
  begin_showing(*full_, request);
  restart(request);
  if (request.options.has_planes()) shown_.planes = std::make_shared<PlaneList>(full_->list());
  choose_plane(request, context);
  if (same_points) coloured_ = coloured;
  if (same_points && request.moving && shown_.chart) charted_ = shown_.chart->request;
  shown_.warnings = data_->warnings;
  for (const std::string& warning : log.warnings) {
    if (std::ranges::count(shown_.warnings, warning) == 0) shown_.warnings.push_back(warning);
  }
  shown_.imaging_times = log.times;
  imaged_ = true;
  updated_ = request.options;
  previewed_.reset();
  // In a drag the next request comes before any later task would, so these cannot wait for one.
  if (!request.moving) return;
  if (request.colouring != coloured_) make_points(*samples_, request.colouring);
  if (request.chart != charted_) make_chart(request, context);
  if (request.mask != masked_) make_mask(request.mask);
  if (request.grid) make_grid(*request.grid, context);
}

void Workbench::begin_showing(const SessionPlanes& planes, const Settings& settings) {
  if (shown_.data != data_) {
    shown_ = Snapshot();
    coloured_.reset();
  }
  if (!shown_.mask || shown_.options.geometry() != settings.options.geometry()) {
    shown_.mask.reset();
    if (masked_ && !masked_->empty()) masked_.reset();
  }
  static_cast<Settings&>(shown_) = settings;
  // A preview keeps the list, so that the slider does not come and go.
  if (!settings.options.has_planes()) shown_.planes.reset();
  shown_.plane = {};
  shown_.blank = false;
  shown_.moment = MomentKind::none;
  shown_.cube.reset();
  shown_.polarisation = {};
  shown_.share = 1;
  shown_.clean_times.clear();
  shown_.ripple.reset();
  const ImagingReport report = planes.session().report();
  shown_.counts = report.counts;
  shown_.plan = fmt::format("{}; {}", report.method.description, report.device);
  if (report.verification)
    shown_.plan.insert(0, fmt::format("Verified to {:.2g}. ", report.verification->error));
}

void Workbench::show_images(SessionPlanes& planes) {
  const PlaneId id = shown_.plane;
  const SharedPlane dirty = planes.plane(id, ImageRole::dirty);
  const SharedPlane model = planes.plane(id, ImageRole::model);
  const SharedPlane corrected = shown_.corrected ? planes.plane(id, ImageRole::image_pb) : nullptr;
  shown_[ImageKind::psf] = planes.plane(id, ImageRole::psf);
  shown_[ImageKind::dirty] = dirty;
  shown_[ImageKind::residual] = model ? planes.plane(id, ImageRole::residual) : dirty;
  if (shown_.moment == MomentKind::none) {
    shown_[ImageKind::restored] = corrected ? corrected
                                  : model   ? planes.plane(id, ImageRole::image)
                                            : dirty;
    shown_.beam = planes.beam(id);
  }
  show_progress(planes.session().cleaner());
  // It is from --continue or --start-model.
  if (model && !shown_.model)
    shown_.model =
        std::make_shared<Model>(Model{hold_models(planes.session().slices()), shown_.clean});
  if (std::exchange(shown_[ImageKind::model], model) == model) return;
  shown_.model_flux_jy =
      model ? std::accumulate(model->host().pixels.begin(), model->host().pixels.end(), 0.0) : 0;
  chart_is_stale_ = ripple_is_stale_ = true;
}

/// That of the model that CLEAN started from comes first.
void Workbench::show_progress(const Cleaner* cleaner) {
  CleanProgress& all = shown_.clean = start_ ? start_->progress : CleanProgress();
  if (!start_is_final_) all.stop.reset();
  if (cleaner == nullptr || cleaner->steps().empty()) return;
  const CleanProgress own = cleaner->progress(shown_.plane);
  for (const CycleRecord& record : own.history)
    all.history.push_back(counted_from(all.current, record));
  all.current = counted_from(all.current, own.current);
  std::tie(all.stop, all.divergences) = std::tie(own.stop, own.divergences);
}

void Workbench::make_exact(const RunContext& context) {
  if (!full_->session().make_exact()) return;
  probe_.reset();
  gridded_.reset();
  full_->session().catch_up(context);
  samples_ = &full_->samples(shown_.plane, context);
  show_images(*full_);
}

Saved Workbench::save(const SaveRequest& wanted, const Request& request, WorkLog& log,
                      const std::stop_token& stop) {
  if (!imaged_ || !request.same_dirty_images(shown_) || !full_)
    throw UsageError("these settings made no image; change them until they do, and try again");
  const RunContext context(log, stop);
  try {
    make_exact(context);
  } catch (...) {
    imaged_ = false;
    throw;
  }
  publish_(shown_);
  log.notices.clear();
  log.warnings.clear();
  Saved saved = save_work(wanted, shown_, start_, full_->session(), context);
  saved.notices = log.warnings;
  saved.notices.insert(saved.notices.end(), log.notices.begin(), log.notices.end());
  return saved;
}

}  // namespace uvsplat::live
