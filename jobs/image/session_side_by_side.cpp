// The session's way with many small planes. Each is too small to share among the cores, so each
// core takes whole ones, and they are handed over in order.

#include <algorithm>
#include <chrono>
#include <utility>

#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "jobs/image/imaging_session.hpp"
#include "jobs/image/planes/slice_checks.hpp"

namespace uvsplat {
namespace {

// A larger plane is worth keeping after every major cycle, and can use all the cores.
constexpr std::size_t max_small_pixels = std::size_t{1024} * 1024;
constexpr double max_small_bytes = 100e6;
/// One of many planes that is quicker than this is made again as soon as it is continued.
constexpr std::chrono::milliseconds min_kept_duration{250};

}  // namespace

/// Keeps what a task says, until its turn comes.
class Transcript final : public Observer {
 public:
  void notice(std::string_view message) override { lines_.emplace_back(message, false); }
  void warning(std::string_view message) override { lines_.emplace_back(message, true); }
  void stage_finished(std::string_view stage, double seconds) override {
    stages_.emplace_back(stage, seconds);
  }

  /// Tasks that run at once share the time that passes.
  void tell(const RunContext& context, double tasks) const {
    for (const auto& [line, is_warning] : lines_)
      is_warning ? context.warning(line) : context.notice(line);
    for (const auto& [stage, seconds] : stages_) context.stage_finished(stage, seconds / tasks);
  }

 private:
  std::vector<std::pair<std::string, bool>> lines_;
  std::vector<std::pair<std::string, double>> stages_;
};

struct ImagingSession::LoneSlice {
  Transcript transcript;
  SliceImagers imager;  ///< There is one.
  std::vector<CleanGroup> groups;
  std::vector<std::pair<PlaneLabel, HostImage>> planes;
  CleanOutcome outcome;
  int blank_planes = 0;
  std::chrono::steady_clock::duration duration{};
};

/// The first slice with samples goes the usual way, which reports the plan and finds the memory.
std::size_t ImagingSession::slices_side_by_side() const {
  const auto left = std::span(batch_).subspan(slices_planned_);
  const auto is_small = [](const Slice& slice) {
    return !slice.cache && slice.bytes() <= max_small_bytes;
  };
  const bool suits = !stored_ && team_.size() == 1 && slices_together() == 1 &&
                     !report_.gridder.empty() && !choice_.gridder->uses_device() &&
                     geometry_.pixels() <= max_small_pixels && report_.parts == 0 &&
                     !options_.verify && !options_.compress && !options_.has_earlier_models() &&
                     !options_.save_source_list && thread_count() > 1;
  if (!suits || !std::ranges::all_of(left, is_small)) return 0;
  const double each = report_.memory_bytes - budget_.program_bytes;
  return static_cast<std::size_t>(std::min(
      {budget_.spare_bytes() / each / 2, 2.0 * thread_count(), static_cast<double>(left.size())}));
}

void ImagingSession::image_alone(Slice slice, LoneSlice& made) const {
  const RunContext context = context_.observed_by(made.transcript);
  context.check_stop();
  const auto start = std::chrono::steady_clock::now();
  {
    const StageTimer timer(context, "plan");
    made.imager.push_back(std::make_unique<SliceImager>(std::move(slice), layout(), imaging()));
  }
  SliceImager& imager = *made.imager.front();
  imager.make_first_images(options_.makes_psf(), context);
  if (options_.makes_psf()) imager.make_local_psfs(options_.planes.psf_grid, context);
  made.blank_planes = check_dirty_images(imager, reader_->summary().origin);
  Finishing alone = finishing(options_.deconvolves());
  alone.averages = false;
  PlaneFinisher finisher(
      layout(), options_.planes, options_,
      [&](const PlaneLabel& label, const HostImage& image) {
        made.planes.emplace_back(label, image);
      },
      alone);
  if (options_.makes_psf()) finisher.add_psf(imager, context);
  finisher.add_dirty(imager, context);
  if (options_.deconvolves()) made.groups = group_for_cleaning(made.imager, options_.planes);
  for (const CleanGroup& group : made.groups) {
    announce(group, context);
    Cleaner cleaner({group}, false, room_);
    while (!cleaner.finished(*script_)) {
      cleaner.step(*script_, has_many_planes() ? context.without_notices() : context);
      context.check_stop();
    }
    cleaner.add_to(made.outcome);
    sum_up(group, cleaner, context);
  }
  imager.finish();
  if (options_.deconvolves()) finisher.add_cleaned(imager, context);
  made.duration = std::chrono::steady_clock::now() - start;
}

void ImagingSession::image_side_by_side(std::size_t max_open) {
  const std::span<Slice> left = std::span(batch_).subspan(slices_planned_);
  const double tasks = std::min<double>(static_cast<double>(max_open), thread_count());
  std::vector<std::optional<LoneSlice>> open(max_open);
  const auto hand_over = [&](std::size_t i) {
    LoneSlice& made = *open[i % max_open];
    made.transcript.tell(context_, tasks);
    report_.blank_planes += made.blank_planes;
    const CleanOutcome& outcome = made.outcome;
    if (report_.clean)
      report_.clean->add(outcome.stop, outcome.components, outcome.major_cycles,
                         outcome.divergences);
    const bool is_worth_keeping = !has_many_planes() || made.duration > min_kept_duration;
    for (const CleanGroup& group : made.groups) {
      if (is_worth_keeping && sinks_.after_major_cycle) sinks_.after_major_cycle(group);
    }
    for (const auto& [label, image] : made.planes) finisher_->adopt(context_, label, image);
    if (options_.deconvolves() && sinks_.after_cleaned_slices) sinks_.after_cleaned_slices();
    open[i % max_open].reset();
    if ((i + 1) % slices_between_trims == 0) trim_heap();
  };
  parallel_in_order(
      left.size(), max_open,
      [&](std::size_t i) { image_alone(std::move(left[i]), open[i % max_open].emplace()); },
      hand_over);
  slices_planned_ = batch_.size();
  next_slices();
}

}  // namespace uvsplat
