#include "jobs/image/imaging_session.hpp"

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/work_tally.hpp"
#include "engine/gpu/memory.hpp"
#include "jobs/image/planes/slice_checks.hpp"
#include "jobs/image/reused_images.hpp"

namespace uvsplat {

ImagingSession::ImagingSession(SessionSinks sinks, Team& team, SourceOpener opener)
    : sinks_(std::move(sinks)), team_(team), opener_(std::move(opener)) {}

ImagingSession::ImagingSession(const StoredSamples& samples, PlaneSink take_image)
    : sinks_{std::move(take_image)},
      team_(alone()),
      opener_(std::bind_front(&StoredSamples::replay, &samples)),
      stored_(&samples),
      // A copy is for whoever plots them.
      reserved_bytes_(2 * samples.bytes()) {}

void ImagingSession::update(ImagingOptions options) {
  validate(options);
  if (stored_) options.data.shift.reset();  // They are stored shifted.
  if (options == options_) return;
  if (!stored_ || !options.same_dirty_images(options_) || stage_ <= Stage::image) {
    start_again();
    wants_exact_ = false;
    if (options.gridding() != options_.gridding()) slices_.clear();
    if (options.gridder != options_.gridder || options.device != options_.device || !stored_) {
      starting_ = {};
      choice_ = {};
    }
  } else {
    if (options.cleaning() != options_.cleaning()) {
      CleanScript script(options);
      script.complete(geometry_, reader_->observation().phase_centre);
      script.match(layout(), options.wsclean_files);
      script_ = std::move(script);
      if (stage_ == Stage::done) stage_ = Stage::clean;
    }
    if (options.restoring() != options_.restoring()) {
      finisher_.reset();
      stage_ = Stage::restore;
    }
  }
  options_ = std::move(options);
}

/// Only a lone slice stays, whose operator may take new weights.
void ImagingSession::start_again() {
  stage_ = Stage::open;
  post_.reset();
  finisher_.reset();
  cleaner_.reset();
  waiting_groups_.clear();
  batch_.clear();
  if (!stored_ || options_.has_planes() || options_.has_beam_image() || reused_) slices_.clear();
}

bool ImagingSession::step(const RunContext& context) {
  using Work = void (ImagingSession::*)();
  using Self = ImagingSession;
  constexpr std::array<Work, static_cast<int>(Stage::done)> work{
      &Self::open,  &Self::read,  &Self::weight, &Self::plan,
      &Self::image, &Self::clean, &Self::restore};
  if (stage_ == Stage::done) return false;
  context_ = context;
  if (gpu::Device* device = choice_.backend ? choice_.backend->gpu_device() : nullptr) {
    // Major cycles repeat, but a limit that was asked for leaves no room for idle memory.
    const bool is_bound = options_.memory_bytes > 0 || options_.device_memory_bytes > 0;
    gpu::keep_freed_memory(*device, stage_ == Stage::clean && !is_bound);
  }
  try {
    (this->*work.at(static_cast<int>(stage_)))();
  } catch (...) {
    // Work that breaks off can leave the models and the residuals at odds.
    start_again();
    throw;
  }
  return stage_ != Stage::done;
}

void ImagingSession::catch_up(const RunContext& context) {
  while (stage_ != Stage::clean && step(context)) context.check_stop();
}

void ImagingSession::reserve(double bytes) {
  reserved_bytes_ += bytes;
  budget_.program_bytes += bytes;
}

void ImagingSession::open() {
  reader_.reset();
  effects_.reset();
  mean_beam_.reset();
  reused_.reset();
  earlier_.reset();
  report_ = {};
  budget_ = start_budget(options_.memory_budget(), options_.gridder, options_.device, team_.size(),
                         context_);
  budget_.device_bytes = options_.device_memory_bytes;
  budget_.program_bytes += reserved_bytes_;
  // Loading the driver takes as long as reading a million samples, so that starts first.
  if (!choice_.backend && !starting_.valid()) {
    starting_ = std::async(std::launch::async, start_gridder, options_.gridder, options_.device,
                           options_.epsilon);
  }
  source_ = division_.emplace(options_.planes, team_).open(options_, opener_, context_);
  script_.emplace(options_);
  reader_.emplace(*source_, options_, *division_, budget_, context_, stored_ != nullptr);
  script_->match(layout(), options_.wsclean_files);
  stage_ = Stage::read;
}

void ImagingSession::start_finishing() {
  const auto take = [this](const PlaneLabel& label, const HostImage& image) {
    if (post_ && !team_.leads()) return post_->hold(label, image);
    sinks_.take_image(label, image);
  };
  finisher_.emplace(layout(), options_.planes, options_, take, finishing_for_files(options_));
  if (!division_->by_channel() || options_.dry_run) return;
  post_.emplace(*division_, layout(),
                std::bind_front(&PlaneFinisher::adopt, &*finisher_, std::cref(context_)), report_);
}

Finishing ImagingSession::finishing(bool cleans) const {
  return {.cleans = cleans,
          .beam_limit = options_.has_beam_image() ? options_.beam_limit : 0,
          .averages = team_.leads(),
          .true_fluxes = options_.writes_true_fluxes()};
}

Finishing ImagingSession::finishing_for_files(const ImagingOptions& options) const {
  Finishing all = finishing(stored_ ? cleaner_.has_value() : options.deconvolves());
  if (!team_.leads()) return all;
  if (options_.makes_polarised_images()) all.polarised_from = options.data.selection.products;
  if (options.finishes_cubes())
    all.cubes = std::make_shared<CubeFinisher>(options, layout(), geometry_, context_);
  return all;
}

void ImagingSession::read() {
  const SkyDirection& centre = reader_->observation().phase_centre;
  geometry_ = options_.geometry();
  if (options_.has_earlier_models()) {
    geometry_ = earlier_.emplace(options_, context_).complete(geometry_, centre);
    earlier_->check_planes(layout(), options_.planes);
  }
  geometry_ = script_->complete(geometry_, centre);
  check_room_for_pixels(options_, geometry_, budget_);
  if (options_.has_effects()) {
    effects_.emplace(effect_options(options_), source_->instrument(), reader_->observation(),
                     options_.data.selection.products, context_);
    effects_->check_imaging(options_);
  }
  if (options_.has_mean_beam())
    mean_beam_ = mean_beam_of(options_, source_->instrument(), reader_->observation(), context_);
  geometry_ = reader_->survey(geometry_, effects_ ? effects_->field_rad() : 0, [&] {
    using namespace std::chrono_literals;
    if (starting_.valid() && starting_.wait_for(0s) == std::future_status::ready)
      choice_ = starting_.get();
  });
  if (starting_.valid()) choice_ = starting_.get();
  check_room_for_pixels(options_, geometry_, budget_, reader_->summary().extent);
  if (effects_) effects_->lay_out(geometry_, context_);
  if (!options_.reuse_psf.empty() || !options_.reuse_dirty.empty())
    reused_ = std::make_shared<ReusedImages>(options_, layout(), geometry_);
  check_cells(options_.planes.psf_grid, geometry_.width, geometry_.height);
  for (const CleanStep& step : script_->steps()) script_->mask_of(step, geometry_);
  budget_.images = images_in_memory();
  // A rank makes its share beside the sum. While cleaning, the working images leave room for that.
  if (division_->row_team().size() > 1 && !options_.deconvolves()) ++budget_.images;
  report_.counts = reader_->summary().counts;
  report_.plan.geometry = geometry_;
  report_.ranks = team_.size();
  if (options_.deconvolves() && !options_.dry_run && !stored_)
    report_.clean = {script_->steps().back().deconvolver};
  if (report_.ranks > 1) {
    context_.notice(fmt::format("{} ranks share the {}", report_.ranks,
                                division_->by_channel() ? "channels" : "rows"));
  }
  if (!stored_) start_finishing();
  if (division_->by_channel()) context_.rank_works_apart();
  choose_gridder();
  stage_ = Stage::weight;
}

void ImagingSession::weight() {
  batch_.clear();
  slices_planned_ = 0;
  if (options_.dry_run && !report_.gridder.empty()) return conclude();
  batch_ = reader_->next_batch();
  if (batch_.empty()) return conclude();
  if (std::ssize(batch_) == layout().slices() && std::ranges::none_of(batch_, &Slice::has_weight))
    reject_taper(reader_->summary(), options_.weighting);
  stage_ = Stage::plan;
}

void ImagingSession::image() {
  Team& row_team = division_->row_team();
  for (std::size_t i = 0; i < slices_.size(); ++i) {
    SliceImager& slice = *slices_[i];
    context_.check_stop();
    slice.make_first_images(options_.makes_psf() || stored_, context_);
    if (options_.makes_psf() || stored_) slice.make_local_psfs(options_.planes.psf_grid, context_);
    if (!options_.deconvolves() || slices_.size() > 1) slice.rest();
    report_.blank_planes += check_dirty_images(slice, reader_->summary().origin);
    if (options_.verify) {
      verify_slice(slice, options_.compress ? uncompressed_[i] : slice.slice(), report_, context_,
                   row_team);
    }
    if (!row_team.leads() || stored_) continue;
    if (options_.makes_psf()) finisher_->add_psf(slice, context_);
    finisher_->add_dirty(slice, context_);
  }
  uncompressed_.clear();
  if (stored_) {
    stage_ = Stage::restore;
  } else if (options_.deconvolves() && row_team.leads()) {
    begin_cleaning();
    stage_ = waiting_groups_.empty() ? Stage::restore : Stage::clean;
  } else {
    if (options_.deconvolves()) SliceImager::follow(slices_, context_);
    next_slices();
  }
}

void ImagingSession::begin_cleaning() {
  for (const auto& slice : slices_) {
    if (stored_) slice->keep_dirty_images();
    if (!earlier_ && !held_) continue;
    held_ ? held_->load(*slice) : earlier_->load(*slice);
    slice->update_residuals({0, static_cast<int>(slice->products())}, context_);
    slice->rest();
  }
  std::vector<CleanGroup> groups = group_for_cleaning(slices_, options_.planes);
  if (stored_) {
    cleaner_.emplace(std::move(groups), options_.save_source_list, room_);
    finisher_.reset();
  } else {
    std::ranges::move(groups, std::back_inserter(waiting_groups_));
    if (!report_.clean) report_.clean.emplace();
  }
}

void ImagingSession::announce(const CleanGroup& group, const RunContext& context) const {
  if (const std::string name = describe(group, options_); !name.empty() && !has_many_planes())
    context.notice("Now " + name);
}

void ImagingSession::sum_up(const CleanGroup& group, const Cleaner& cleaner,
                            const RunContext& context) const {
  if (has_many_planes())
    context.notice(fmt::format("Cleaned {}: {}", describe(group, options_), cleaner.summary()));
}

void ImagingSession::clean() {
  if (stored_) {
    if (make_exact()) return;
    if (!cleaner_) begin_cleaning();
    cleaner_->step(*script_, context_);
    stage_ = Stage::restore;
    return;
  }
  const CleanGroup& group = waiting_groups_.front();
  if (!cleaner_) {
    announce(group, context_);
    cleaner_.emplace(std::vector{group}, options_.save_source_list, room_);
  }
  // The history begins with a record of the dirty image.
  const MajorCycleScope counting(std::max<std::size_t>(cleaner_->progress({}).history.size(), 1) -
                                 1);
  cleaner_->step(*script_, has_many_planes() ? context_.without_notices() : context_);
  if (sinks_.after_major_cycle) sinks_.after_major_cycle(group);
  context_.check_stop();
  if (!cleaner_->finished(*script_)) return;
  cleaner_->add_to(*report_.clean);
  sum_up(group, *cleaner_, context_);
  if (!report_.limit && script_->steps().back().automatic_depth && options_.clean.niter > 0)
    report_.limit = find_limit(*group.slices.front(), group.products.begin, report_.clean->stop,
                               cleaner_->first_peak_jy(), context_);
  hand_over_sources(sinks_);
  cleaner_.reset();
  waiting_groups_.pop_front();
  if (waiting_groups_.empty()) stage_ = Stage::restore;
}

void ImagingSession::hand_over_sources(const SessionSinks& sinks) const {
  if (!cleaner_ || !sinks.take_sources) return;
  cleaner_->list_components([&](const CleanGroup& group, std::span<const ScaleComponent> found) {
    sinks.take_sources(group.slices.front()->slice().interval,
                       list_sources(group, found, layout(), options_));
  });
}

void ImagingSession::restore() {
  if (!stored_) {
    SliceImager::dismiss(division_->row_team());
    for (const auto& slice : slices_) slice->finish();
    for (const auto& slice : slices_) finisher_->add_cleaned(*slice, context_);
    if (sinks_.after_cleaned_slices) sinks_.after_cleaned_slices();
    return next_slices();
  }
  if ((earlier_ || held_) && !cleaner_) begin_cleaning();
  if (finisher_) {
    for (const auto& slice : slices_) finisher_->add_cleaned(*slice, context_);
  } else {
    Finishing all = finishing(cleaner_.has_value());
    all.dirty_terms = true;
    finish_all(finisher_.emplace(layout(), options_.planes, options_, sinks_.take_image, all));
  }
  const bool finished = cleaner_ ? cleaner_->finished(*script_) : !options_.deconvolves();
  stage_ = finished ? Stage::done : Stage::clean;
}

void ImagingSession::finish_all(PlaneFinisher& finisher) {
  for (const auto& slice : slices_) {
    finisher.add_psf(*slice, context_);
    finisher.add_dirty(*slice, context_);
  }
  for (const auto& slice : slices_) {
    if (cleaner_) finisher.add_cleaned(*slice, context_);
  }
}

void ImagingSession::next_slices() {
  if (post_) post_->exchange(geometry_);
  slices_.clear();
  stage_ = slices_planned_ < batch_.size() ? Stage::plan : Stage::weight;
}

void ImagingSession::conclude() {
  stage_ = Stage::done;
  if (!team_.leads()) return;
  for (bool more = post_.has_value(); more;) more = post_->exchange(geometry_);
  if (finisher_) finisher_->finish_cubes(context_);
  if (report_.gridder.empty()) {  // Only the other ranks' channels have samples.
    report_.gridder = choice_.gridder->name;
    report_.device = choice_.backend->device_name();
    report_.plan.epsilon = options_.epsilon;
  }
  if (report_.blank_planes > 0) {
    context_.warning(fmt::format("{} without samples: blank, and left out of every mean",
                                 counted(report_.blank_planes, "plane")));
  }
}

bool ImagingSession::make_exact() {
  if (std::ranges::all_of(slices_, [](const auto& slice) { return slice->is_exact(); }))
    return false;
  start_again();
  slices_.clear();
  wants_exact_ = true;
  return true;
}

void ImagingSession::restart_cleaning(std::shared_ptr<const HeldModels> start) {
  held_ = std::move(start);
  if (!stored_ || stage_ <= Stage::image || (!cleaner_ && !held_)) return;
  cleaner_.reset();
  finisher_.reset();
  for (const auto& slice : slices_) slice->forget_models();
  stage_ = Stage::restore;
}

void ImagingSession::hand_over(const SessionSinks& sinks, const ImagingOptions& written,
                               const RunContext& context) {
  make_exact();
  catch_up(context);
  context_ = context;
  hand_over_sources(sinks);
  PlaneFinisher finisher(layout(), options_.planes, options_, sinks.take_image,
                         finishing_for_files(written));
  finish_all(finisher);
  finisher.finish_cubes(context);
}

ImagingReport ImagingSession::report() const {
  ImagingReport report = report_;
  if (stored_ && cleaner_)
    cleaner_->add_to(report.clean.emplace(CleanOutcome{options_.deconvolver}));
  return report;
}

}  // namespace uvsplat
