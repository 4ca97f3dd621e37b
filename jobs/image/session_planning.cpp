// The session's steps that choose a gridder, plan the operators, and fit them to the memory.

#include <cmath>

#include <fmt/core.h>

#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "jobs/image/imaging_session.hpp"
#include "jobs/image/run_plan.hpp"
#include "jobs/image/tangent_plane.hpp"

namespace uvsplat {
namespace {

/// Of the room that --memory leaves beside the images. The rest is for a part of the samples.
constexpr double share_for_grids = 0.7;

/// For each plane that is explored: the dirty image that is kept, and five that are handed over.
constexpr int explored_images = 6;

/// About how many it takes to clean down by four orders of magnitude.
double expected_major_cycles(const CleanSettings& settings) {
  const double cycles = settings.mgain < 1 ? std::log(1e-4) / std::log1p(-settings.mgain) : 1;
  const int max = settings.nmiter > 0 ? std::min(settings.nmiter, settings.niter) : settings.niter;
  return std::min<double>(std::ceil(cycles), max);
}

}  // namespace

void ImagingSession::choose_gridder() {
  if (!stored_ || options_.gridder == automatic_gridder)
    reconsider(choice_, outline(), options_.device, context_);
  choice_.announce(context_);
  if (!choice_.gridder->uses_device()) budget_.device_bytes = 0;
  report_.gridder_reason = choice_.reason;
  if (choice_.fell_back) report_.fallback = choice_.reason;
}

JobOutline ImagingSession::outline() const {
  JobOutline job{geometry_, options_.epsilon, reader_->summary().extent};
  // It still holds the samples that were dropped for lying beyond the grid.
  const SampleExtent whole_grid = filling_extent(geometry_, 0);
  job.extent.max_u = std::min(job.extent.max_u, whole_grid.max_u);
  job.extent.max_v = std::min(job.extent.max_v, whole_grid.max_v);
  const int slices = options_.planes.intervals_out * division_->channels_of(team_.rank()).size();
  job.extent.count = report_.counts.kept / slices / division_->row_team().size();
  const auto products = static_cast<int>(options_.data.selection.products.size());
  job.operators = 1.0 * slices * products;
  job.resident_operators = static_cast<int>(slices_together()) * products;

  job.passes = (options_.makes_psf() ? 2 : 1) + (options_.has_earlier_models() ? 2 : 0);
  for (const CleanStep& step : script_->steps())
    job.passes += 2 * expected_major_cycles(step.settings);
  job.passes *= options_.planes.nterms;
  // The estimate is that of plain w-stacking, and these take several times as long.
  const WMethod w = options_.method.w;
  if (options_.has_effects() || w == WMethod::projection || w == WMethod::snapshots)
    job.passes *= 4;

  job.images = budget_.images;
  job.kernel = options_.kernel;
  job.host_bytes = budget_.spare_bytes();
  job.device_bytes = budget_.device_bytes;
  job.rank_on_host = team_.rank_on_host();
  return job;
}

void ImagingSession::plan() {
  if (slices_planned_ % slices_between_trims == 0)
    has_many_planes() ? trim_heap() : MemoryLimit::trim_heap();
  if (const std::size_t open = slices_side_by_side(); open > 1) return image_side_by_side(open);
  if (!reload()) {
    slices_.clear();
    const std::size_t count = stored_ ? batch_.size() : slices_together();
    const std::span<Slice> left = std::span(batch_).subspan(slices_planned_);
    try {
      SliceImagers slices = plan_slices(left.first(count), layout());
      fit_memory(slices, left.subspan(count));
      slices_ = std::move(slices);
    } catch (const ResourceError& error) {
      // The CPU may have room for what a device has not.
      if (choice_.may_fall_back()) throw DeviceError(error.what());
      throw;
    }
    slices_planned_ += count;
  }
  if (stored_) batch_.clear();
  for (const auto& slice : slices_) {
    if (slice->plan() && report_.gridder.empty())
      report_plan(*slice, options_.epsilon, compression_error_, report_, context_);
  }
  stage_ = Stage::image;
  if (options_.dry_run && !stored_) next_slices();
}

/// Gives the batch to an operator that is planned already, or to one for the samples without any
/// cut, which later cuts can then keep. Returns false where the batch needs a plan of its own.
bool ImagingSession::reload() {
  if (!stored_ || wants_exact_ || options_.has_planes() || options_.has_beam_image() || reused_ ||
      options_.compress || options_.has_earlier_models() || options_.method.w != WMethod::stacking)
    return false;
  const Slice& fresh = batch_.front();
  if (!slices_.empty() && slices_.front()->reload(fresh, layout(), context_)) return true;
  slices_.clear();
  const std::uint64_t kept = fresh.summaries.front().extent.count;
  if (fresh.cache || kept + report_.counts[DropReason::beyond_grid] == stored_->counts.kept)
    return false;

  ImagingOptions uncut = options_;
  uncut.data = {.inputs = options_.data.inputs, .selection = stored_->source.selection};
  uncut.weighting = {.scheme = WeightScheme::natural};
  Observer silent;
  const RunContext quietly = context_.observed_by(silent);
  const auto source = opener_(uncut.data.selection);
  SliceReader reader(*source, uncut, *division_, budget_, quietly, true);
  reader.survey(geometry_, 0, [] {});
  std::vector<Slice> all = reader.next_batch();
  SliceImagers slices = plan_slices(all, reader.layout());
  if (!fits_whole(slices, budget_) || !slices.front()->reload(fresh, layout(), context_))
    return false;
  slices_ = std::move(slices);
  return true;
}

std::size_t ImagingSession::slices_together() const {
  return options_.planes.join_channels && options_.deconvolves() ? options_.planes.channels_out : 1;
}

int ImagingSession::images_in_memory() const {
  const std::size_t together = slices_together();
  if (!stored_) {
    return images_held(options_, together,
                       std::ranges::any_of(script_->steps(), [](const CleanStep& step) {
                         return step.settings.multiscale.enabled;
                       }));
  }
  // Each group holds its working images from one step to the next, and may turn to several scales.
  ImagingOptions group = options_;
  group.make_psf = true;
  std::vector<Product>& products = group.data.selection.products;
  const int planes = layout().slices() * static_cast<int>(products.size());
  if (!options_.planes.joins_products()) products.resize(1);
  const int groups = planes / static_cast<int>(together * products.size());
  return groups * images_held(group, together, true) +
         explored_images * planes * options_.planes.nterms;
}

Imaging ImagingSession::imaging() const {
  constexpr int passes_while_cleaning = 12;
  const bool is_bound = options_.memory_bytes > 0;
  MethodOptions method = options_.method;
  method.kernel_memory_bytes =
      kernel_budget(method, *choice_.backend, is_bound ? budget_.spare_bytes() : 0);
  const double room = room_for_grids(*choice_.backend, geometry_, budget_);
  return {choice_.gridder,
          choice_.backend.get(),
          geometry_,
          gridding_epsilon(options_.epsilon, compression_error_),
          options_.kernel,
          options_.planes.nterms,
          method,
          {options_.deconvolves() ? passes_while_cleaning : 1, choice_.reason.empty(),
           is_bound ? share_for_grids * room : room},
          options_.data.selection.products,
          effects_ ? &*effects_ : nullptr,
          options_.continuum.get(),
          mean_beam_.get(),
          reused_.get(),
          {},
          false,
          tangent_offset(options_.data, reader_->observation().phase_centre)};
}

SliceImagers ImagingSession::plan_slices(std::span<Slice> together, const PlaneLayout& layout) {
  Team& row_team = division_->row_team();
  SliceImagers slices;
  uncompressed_.clear();
  for (Slice& slice : together) {
    if (options_.compress && options_.verify) uncompressed_.push_back(slice);
    compression_error_ =
        options_.compress && slice.has_weight()
            ? compress_slice(slice, geometry_, options_.epsilon, report_, context_, row_team)
            : 0;
    const StageTimer timer(context_, "plan");
    const SliceImager& imager = *slices.emplace_back(
        std::make_unique<SliceImager>(std::move(slice), layout, imaging(), row_team));
    if (imager.plan() && !options_.force && !options_.dry_run)
      refuse_if_absurdly_slow(*choice_.gridder, *imager.plan());
  }
  return slices;
}

/// Automatic depth does without what would leave the samples too little room. The rest joins the
/// budget.
void ImagingSession::find_room_to_clean(const SliceImagers& slices, MemoryBudget& budget) {
  const auto takes = [&](int images, double bytes) {
    MemoryBudget more = budget;
    more.images += images;
    more.program_bytes += bytes;
    if (!leaves_room_for_samples(slices, more)) return false;
    budget = more;
    return true;
  };
  const std::size_t together = stored_ ? slices.size() : slices_together();
  double bytes = 0;
  for (const auto& slice : slices) {
    const double samples = slice->plan() ? static_cast<double>(slice->plan()->extent.count) : 0;
    bytes =
        std::max(bytes, slice->method().fixed_bytes()) + held_out_bytes(samples, slice->products());
  }
  room_.for_trials = takes(images_for_trials(options_, together), bytes);
  const int for_scales =
      images_held(options_, together, true) - images_held(options_, together, false);
  room_.for_scales = stored_ || takes(for_scales, 0);
  if (!script_->has_automatic_depth() || (room_.for_trials && room_.for_scales) ||
      !report_.gridder.empty())
    return;
  context_.notice(fmt::format("With more --memory, CLEAN could {}",
                              room_.for_trials ? "fit extended emission with several sizes"
                                               : "test fainter peaks against held-out samples"));
}

void ImagingSession::fit_memory(const SliceImagers& slices, std::span<Slice> waiting) {
  const StageTimer timer(context_, "plan");
  MemoryBudget budget = budget_;
  if (script_->has_automatic_depth() || stored_) find_room_to_clean(slices, budget);
  for (const Slice& slice : waiting) budget.waiting_bytes += slice.cache ? 0 : slice.bytes();
  if (!fits_whole(slices, budget)) {
    // What no part would cure is refused before anything goes to the disk.
    check_memory_without_samples(slices, budget);
    for (Slice& slice : waiting) slice.move_to_cache(reader_->scratch(), light_part_bytes(budget));
    budget.waiting_bytes = 0;
  }
  if (fits_whole(slices, budget)) {
    for (const auto& slice : slices) slice->hold_in_memory();
  }
  // With all its samples a slice may take another plan.
  if (!fits_whole(slices, budget)) stream(slices, budget);
  report_.memory_bytes = std::max(report_.memory_bytes, check_memory(slices, budget));
}

void ImagingSession::stream(const SliceImagers& slices, const MemoryBudget& budget) {
  if (options_.epsilon < min_epsilon_in_floats) {
    throw ResourceError(
        "the samples do not fit the memory, and their parts would be summed in floats; allow "
        "more --memory, select less data, or use an --epsilon of 1e-6 or more");
  }
  const std::size_t parts = stream_to_fit(slices, budget, reader_->scratch());
  if (std::exchange(report_.parts, std::max(report_.parts, parts)) > 0) return;
  context_.notice(fmt::format("Streaming the samples from a scratch file in {}, to stay within {}",
                              counted(parts, "part"), format_bytes(budget.host_bytes)));
}

}  // namespace uvsplat
