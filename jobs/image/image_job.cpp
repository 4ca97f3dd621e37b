#include "jobs/image/image_job.hpp"

#include <future>

#include <fmt/core.h>

#include "compute/probe/probe.hpp"
#include "compute/registry.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "jobs/image/checkpoints.hpp"
#include "jobs/image/clean_script.hpp"
#include "jobs/image/effects.hpp"
#include "jobs/image/memory_plan.hpp"
#include "jobs/image/model_files.hpp"
#include "jobs/image/planes/plane_finisher.hpp"
#include "jobs/image/planes/slice_checks.hpp"
#include "jobs/image/planes/slice_reader.hpp"
#include "jobs/image/ranks/plane_post.hpp"
#include "jobs/image/run_plan.hpp"

namespace uvsplat {
namespace {

/// Its name in several lists, and its row in the report.
constexpr double bytes_for_each_output = 1000;
/// Of the room that --memory leaves beside the images. The rest is for a part of the samples.
constexpr double share_for_grids = 0.7;
/// Each slice leaves holes in the heap that aligned arrays cannot use again.
constexpr std::size_t slices_between_trims = 32;

/// One rank's share of a run. The leader of each crew cleans, and that of the whole team writes.
class ImageJob {
 public:
  /// Loading the driver takes as long as reading a million samples, so that starts first.
  ImageJob(const ImagingOptions& options, const MemoryBudget& budget, const RunContext& context,
           const Delivery& delivery, Team& team, const SourceOpener& opener)
      : options_(options),
        budget_(budget),
        context_(context),
        division_(options.planes, team),
        starting_(std::async(
            std::launch::async,
            [&] { return start_gridder(options.gridder, options.device, options.epsilon); })),
        source_(division_.open(options, opener, context)),
        script_(options),
        reader_(*source_, options, division_, budget, context),
        outputs_(options, team.leads() ? delivery : Delivery{.writes_files = false}, context),
        finisher_(
            layout(), options.planes, {options.beam, options.circular_beam, options.beam_window},
            std::bind_front(&ImageJob::take_image, this),
            {options.deconvolves(), options.has_effects() ? options.beam_limit : 0, team.leads()}) {
    if (delivery.writes_files && options.deconvolves() && !options.dry_run)
      checkpoints_.emplace(outputs_);
    if (!division_.by_channel() || options.dry_run) return;
    post_.emplace(division_, layout(), std::bind_front(&PlaneFinisher::adopt, &finisher_, context),
                  report_);
  }

  ImagingReport run() {
    survey();
    if (division_.by_channel()) context_.rank_works_apart();
    try {
      image_batches();
    } catch (...) {
      if (checkpoints_) checkpoints_->rescue(context_);
      throw;
    }
    if (!division_.team().leads()) return report_;
    if (!options_.dry_run) outputs_.finish(context_);
    if (report_.gridder.empty()) {  // Only the other ranks' channels have samples.
      report_.gridder = choice_.gridder->name;
      report_.device = choice_.backend->device_name();
      report_.plan.epsilon = options_.epsilon;
    }
    if (report_.blank_planes > 0) {
      context_.warning(fmt::format("{} without samples: blank, and left out of every mean",
                                   counted(report_.blank_planes, "plane")));
    }
    return report_;
  }

  const PlaneLayout& layout() const { return reader_.layout(); }

 private:
  void survey() {
    const SkyDirection& centre = reader_.observation().phase_centre;
    geometry_ = {options_.width, options_.height, options_.scale_rad};
    if (options_.continues) {
      geometry_ = earlier_.emplace(options_, context_).complete(geometry_, centre);
      earlier_->check_planes(layout(), options_.planes);
    }
    geometry_ = script_.complete(geometry_, centre);
    budget_.program_bytes += bytes_for_each_output * static_cast<double>(outputs_.planned().size());
    check_room_for_pixels(options_, geometry_, budget_);
    std::vector<std::filesystem::path> masks;
    for (const CleanStep& step : script_.steps()) {
      if (step.mask.empty() || options_.clean_steps.empty()) continue;
      masks.push_back(step.mask);
      ImagingOptions with_mask;
      with_mask.mask = step.mask;
      check_outputs(outputs_.planned(), with_mask, context_);
    }
    outputs_.begin(masks);
    if (options_.has_effects()) {
      effects_.emplace(effect_options(options_), source_->instrument(), reader_.observation(),
                       options_.data.selection.products, context_);
    }
    geometry_ = reader_.survey(geometry_, effects_ ? effects_->field_rad() : 0, [&] {
      using namespace std::chrono_literals;
      if (starting_.valid() && starting_.wait_for(0s) == std::future_status::ready)
        choice_ = starting_.get();
    });
    if (starting_.valid()) choice_ = starting_.get();
    check_room_for_pixels(options_, geometry_, budget_);
    script_.check_masks(geometry_);
    report_.counts = reader_.summary().counts;
    report_.outputs = outputs_.planned();
    report_.plan.geometry = geometry_;
    report_.ranks = division_.team().size();
    if (options_.deconvolves() && !options_.dry_run)
      report_.clean = {script_.steps().back().deconvolver};
    if (report_.ranks == 1) return;
    context_.notice(fmt::format("{} ranks share the {}", report_.ranks,
                                division_.by_channel() ? "channels" : "rows"));
  }

  void image_batches() {
    const std::size_t together =
        options_.planes.join_channels && options_.deconvolves() ? options_.planes.channels_out : 1;
    budget_.images = images_held(options_, together,
                                 std::ranges::any_of(script_.steps(), [](const CleanStep& step) {
                                   return step.settings.multiscale.enabled;
                                 }));
    for (std::vector<Slice> batch; !(batch = reader_.next_batch()).empty(); batch.clear()) {
      if (script_.needs_thermal_noise()) estimate_thermal_noise(batch, context_, division_.crew());
      choose_gridder(batch);
      for (std::size_t first = 0; first < batch.size(); first += together) {
        if (first % slices_between_trims == 0) MemoryLimit::trim_heap();
        const SliceImagers slices = plan(std::span(batch).subspan(first, together));
        fit_memory(slices, std::span(batch).subspan(first + together));
        if (!options_.dry_run) image(slices);
        if (post_) post_->exchange(geometry_);
      }
      if (options_.dry_run && !report_.gridder.empty()) break;
    }
    for (bool more = post_ && division_.team().leads(); more;) more = post_->exchange(geometry_);
  }

  /// Goes by the first slice that has samples.
  void choose_gridder(const std::vector<Slice>& batch) {
    if (std::exchange(gridder_chosen_, true)) return;
    const auto first = std::ranges::find_if(batch, &Slice::has_weight);
    if (first == batch.end() && std::ssize(batch) == layout().slices())
      reject_taper(reader_.summary(), options_.weighting);
    const bool stacks =
        options_.method.w == WMethod::automatic || options_.method.w == WMethod::stacking;
    if (stacks && first != batch.end() && total_weight(first->products.front()) > 0)
      reconsider(choice_, {geometry_, options_.epsilon, options_.kernel, budget_.images},
                 first->products.front(), context_);
    if (!choice_.reason.empty())
      context_.notice(fmt::format("Chose --gridder {}: {}", choice_.gridder->name, choice_.reason));
  }

  Imaging imaging(double error_so_far) const {
    constexpr int passes_while_cleaning = 12;
    MethodOptions method = options_.method;
    if (method.kernel_memory_bytes == 0 && options_.memory_bytes > 0)
      method.kernel_memory_bytes =
          std::min(kernel_budget(method, *choice_.backend), budget_.spare_bytes() / 4);
    const double room = room_for_grids(*choice_.backend, geometry_, budget_);
    return {choice_.gridder,
            choice_.backend.get(),
            geometry_,
            gridding_epsilon(options_.epsilon, error_so_far),
            options_.kernel,
            options_.planes.nterms,
            method,
            {options_.deconvolves() ? passes_while_cleaning : 1, choice_.reason.empty(),
             options_.memory_bytes > 0 ? share_for_grids * room : room},
            options_.data.selection.products,
            effects_ ? &*effects_ : nullptr};
  }

  SliceImagers plan(std::span<Slice> together) {
    SliceImagers slices;
    uncompressed_.clear();
    for (Slice& slice : together) {
      if (options_.compress && options_.verify) uncompressed_[slice.channel] = slice;
      compression_error_ = options_.compress && slice.has_weight()
                               ? compress_slice(slice, geometry_, options_.epsilon, report_,
                                                context_, division_.crew())
                               : 0;
      const StageTimer timer(context_, "plan");
      const SliceImager& imager = *slices.emplace_back(std::make_unique<SliceImager>(
          std::move(slice), layout(), imaging(compression_error_), division_.crew()));
      if (imager.plan() && !options_.force && !options_.dry_run)
        refuse_if_absurdly_slow(*choice_.gridder, *imager.plan());
    }
    return slices;
  }

  void fit_memory(const SliceImagers& slices, std::span<Slice> waiting) {
    const StageTimer timer(context_, "plan");
    MemoryBudget budget = budget_;
    for (const Slice& slice : waiting) budget.waiting_bytes += slice.cache ? 0 : slice.bytes();
    if (!fits_whole(slices, budget)) {
      // What no part would cure is refused before anything goes to the disk.
      check_memory_without_samples(slices, budget);
      for (Slice& slice : waiting) slice.move_to_cache(reader_.scratch(), light_part_bytes(budget));
      budget.waiting_bytes = 0;
    }
    if (fits_whole(slices, budget)) {
      for (const auto& slice : slices) slice->hold_in_memory();
    }
    // With all its samples a slice may take another plan.
    if (!fits_whole(slices, budget)) stream(slices, budget);
    report_.memory_bytes = std::max(report_.memory_bytes, check_memory(slices, budget));
    for (const auto& slice : slices) {
      if (slice->plan() && report_.gridder.empty())
        report_plan(*slice, options_.epsilon, compression_error_, report_, context_);
    }
  }

  void stream(const SliceImagers& slices, const MemoryBudget& budget) {
    if (options_.epsilon < least_epsilon_in_floats) {
      throw ResourceError(
          "the samples do not fit the memory, and their parts would be summed in floats; allow "
          "more --memory, select less data, or use an --epsilon of 1e-6 or more");
    }
    const std::size_t parts = stream_to_fit(slices, budget, reader_.scratch());
    if (std::exchange(report_.parts, std::max(report_.parts, parts)) > 0) return;
    context_.notice(
        fmt::format("Streaming the samples from a scratch file in {}, to stay within {}",
                    counted(parts, "part"), format_bytes(budget.host_bytes)));
  }

  void image(const SliceImagers& slices) {
    Team& crew = division_.crew();
    for (const auto& slice : slices) {
      slice->make_first_images(options_.makes_psf(), context_);
      if (!options_.deconvolves() || slices.size() > 1) slice->rest();
      report_.blank_planes += check_dirty_images(*slice, reader_.summary().origin);
      if (options_.verify) {
        verify_slice(*slice,
                     options_.compress ? uncompressed_.at(slice->slice().channel) : slice->slice(),
                     report_, context_, crew);
      }
      if (!crew.leads()) continue;
      if (options_.makes_psf()) finisher_.add_psf(*slice, context_);
      finisher_.add_dirty(*slice, context_);
    }
    if (!options_.deconvolves()) return;
    if (!crew.leads()) return SliceImager::follow(slices, context_);
    clean(slices);
    SliceImager::dismiss(crew);
    for (const auto& slice : slices) slice->finish();
    for (const auto& slice : slices) finisher_.add_cleaned(*slice, context_);
    if (checkpoints_) checkpoints_->settle(!options_.cube && division_.team().leads());
  }

  void clean(const SliceImagers& slices) {
    for (const auto& slice : slices) {
      if (!earlier_) break;
      earlier_->load(*slice);
      slice->update_residuals({0, static_cast<int>(slice->products())}, context_);
      slice->rest();
    }
    if (!report_.clean) report_.clean.emplace();
    for (const CleanGroup& group : group_for_cleaning(slices, options_.planes)) {
      if (const std::string name = describe(group, options_); !name.empty())
        context_.notice(fmt::format("Now {}", name));
      const std::vector<ScaleComponent> components =
          script_.run(group, *report_.clean, context_, [&] {
            if (checkpoints_) checkpoints_->keep(group);
          });
      if (options_.save_source_list && group.products.begin == 0) save_sources(group, components);
    }
  }

  void save_sources(const CleanGroup& group, const std::vector<ScaleComponent>& components) {
    outputs_.write_source_list(
        group.slices.front()->slice().interval,
        format_source_list(list_sources(group, components, layout(), options_)));
  }

  void take_image(const PlaneLabel& label, const HostImage& image) {
    if (post_ && !division_.team().leads()) return post_->hold(label, image);
    context_.check_stop();
    outputs_.write(label, image, context_);
    report_.add(label, image, outputs_.names().image(label.id, label.role));
  }

  const ImagingOptions& options_;
  MemoryBudget budget_;
  const RunContext& context_;
  Division division_;
  std::future<GridderChoice> starting_;
  GridderChoice choice_;
  std::unique_ptr<VisibilitySource> source_;
  CleanScript script_;
  SliceReader reader_;
  ImageOutputs outputs_;  ///< After the reader, which refuses more planes than the data have.
  PlaneFinisher finisher_;
  std::optional<Effects> effects_;
  std::optional<EarlierModels> earlier_;
  std::optional<Checkpoints> checkpoints_;
  ImagingReport report_;
  std::optional<PlanePost> post_;
  ImageGeometry geometry_;
  std::map<int, Slice> uncompressed_;  ///< By channel, and kept only to verify against.
  double compression_error_ = 0;
  bool gridder_chosen_ = false;
};

}  // namespace

ImagingReport run_imaging(const ImagingOptions& options, const RunContext& context,
                          const Delivery& delivery, Team& team, const SourceOpener& opener) {
  validate(options);
  ImagingOptions own = options_of_rank(options, team);
  MemoryBudget budget =
      start_budget(own.memory_budget(), own.gridder, own.device, team.size(), context);
  budget.device_bytes = own.device_memory_bytes;
  check_room_for_pixels(own, {own.width, own.height, own.scale_rad}, budget);
  if (team.leads()) check_first_outputs(own, delivery);
  const MemoryLimit memory(options.memory_bytes > 0 ? budget.spare_bytes() : 0);
  const ThreadLimit threads(own.threads);
  const bool predicts = own.update_model && team.leads();
  if (predicts) check_model_writable(own.data.inputs);
  std::optional<ImageJob> job(std::in_place, own, budget, context, delivery, team, opener);
  ImagingReport report;
  try {
    report = job->run();
  } catch (const WrongImage& wrong) {
    // The other ranks cannot be called back from wherever they are.
    if (lower_case(own.gridder) != automatic_gridder || team.size() > 1) throw;
    context.warning(wrong.fallback_warning());
    job.reset();
    own.gridder = "cpu";
    report = job.emplace(own, budget, context, delivery, team, opener).run();
  }
  std::vector<ModelFile> models =
      predicts ? model_files(own, job->layout()) : std::vector<ModelFile>();
  job.reset();
  // No rank ends, or writes to the inputs, while another may yet fail or read.
  team.gather({});
  if (predicts && !own.dry_run) predict_into_inputs(own, std::move(models), context);
  return report;
}

}  // namespace uvsplat
