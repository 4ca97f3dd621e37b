#include "api/image_job.hpp"

#include <future>

#include <fmt/core.h>

#include "api/clean_script.hpp"
#include "api/effects.hpp"
#include "api/host_gridders.hpp"
#include "api/model_files.hpp"
#include "api/planes/plane_finisher.hpp"
#include "api/planes/slice_reader.hpp"
#include "api/run_plan.hpp"
#include "engine/core/parallel.hpp"
#include "engine/io/open_source.hpp"
#include "engine/io/output_file.hpp"

namespace uvsplat {
namespace {

bool has_samples(const Slice& slice) {
  return std::ranges::any_of(slice.products,
                             [](const SampleSet& samples) { return total_weight(samples) > 0; });
}

Selection selection_for(const ImagingOptions& options) {
  Selection selection = options.data.selection;
  selection.remainders = options.epsilon < least_single_epsilon;
  return selection;
}

class ImageJob {
 public:
  /// Loading the driver takes as long as reading a million samples, so that starts first.
  ImageJob(const ImagingOptions& options, const RunContext& context, const Delivery& delivery)
      : options_(options),
        context_(context),
        outputs_(options, delivery),
        starting_(std::async(
            std::launch::async,
            [&] { return start_gridder(options.gridder, options.device, options.epsilon); })),
        source_(open_source(options.data.inputs, selection_for(options), context)),
        script_(options),
        reader_(*source_, options, context),
        finisher_(reader_.layout(), options.planes,
                  {options.beam, options.circular_beam, options.beam_window},
                  std::bind_front(&ImageJob::take_image, this)) {}

  ImagingReport run() {
    survey();
    const std::size_t together =
        options_.planes.join_channels && options_.deconvolves() ? options_.planes.channels_out : 1;
    for (std::vector<Slice> batch; !(batch = reader_.next_batch()).empty(); batch.clear()) {
      if (script_.needs_thermal_noise()) estimate_thermal_noise(batch);
      choose_gridder(batch, together);
      for (std::size_t first = 0; first < batch.size(); first += together) {
        const SliceImagers slices = plan(std::span(batch).subspan(first, together));
        if (!options_.dry_run) image(slices);
      }
      if (options_.dry_run && !report_.gridder.empty()) break;
    }
    if (blank_planes_ > 0) {
      context_.warning(fmt::format(
          "{} planes have no samples; they are blank, and left out of every mean", blank_planes_));
    }
    return report_;
  }

  const PlaneLayout& layout() const { return reader_.layout(); }

 private:
  void survey() {
    const SkyDirection& centre = reader_.observation().phase_centre;
    geometry_ = {options_.width, options_.height, options_.scale_rad};
    if (options_.continues) geometry_ = earlier_.emplace(options_).complete(geometry_, centre);
    geometry_ = script_.complete(geometry_, centre);
    for (const CleanStep& step : script_.steps()) {
      if (!step.mask.empty() && !options_.clean_steps.empty())
        check_outputs(outputs_.planned(), {.mask = step.mask});
    }
    outputs_.set_frequencies(layout(), context_);
    if (options_.has_effects())
      effects_.emplace(options_, *source_, reader_.observation(), context_);
    geometry_ = reader_.survey(geometry_, effects_ ? effects_->field_rad() : 0, [&] {
      using namespace std::chrono_literals;
      if (starting_.valid() && starting_.wait_for(0s) == std::future_status::ready)
        choice_ = starting_.get();
    });
    if (starting_.valid()) choice_ = starting_.get();
    script_.check_masks(geometry_);
    report_ = {.counts = reader_.summary().counts, .outputs = outputs_.planned()};
  }

  int images(std::size_t slices) const {
    return images_held(options_, slices,
                       std::ranges::any_of(script_.steps(), [](const CleanStep& step) {
                         return step.settings.multiscale.enabled;
                       }));
  }

  /// Goes by the first slice that has samples.
  void choose_gridder(const std::vector<Slice>& batch, std::size_t together) {
    if (std::exchange(gridder_chosen_, true)) return;
    const auto first = std::ranges::find_if(batch, has_samples);
    if (first == batch.end() && std::ssize(batch) == layout().slices())
      reject_taper(reader_.summary(), options_.weighting);
    const bool stacks =
        options_.method.w == WMethod::automatic || options_.method.w == WMethod::stacking;
    if (stacks && first != batch.end() && total_weight(first->products.front()) > 0)
      reconsider(choice_, {geometry_, options_.epsilon, options_.kernel, images(together)},
                 first->products.front(), context_);
    if (!choice_.reason.empty())
      context_.notice(fmt::format("Chose --gridder {}: {}", choice_.gridder->name, choice_.reason));
  }

  Imaging imaging(double error_so_far) const {
    constexpr int passes_while_cleaning = 12;
    return {choice_.gridder,
            choice_.backend.get(),
            geometry_,
            gridding_epsilon(options_.epsilon, error_so_far),
            options_.kernel,
            options_.planes.nterms,
            options_.method,
            {options_.deconvolves() ? passes_while_cleaning : 1, choice_.reason.empty()},
            options_.data.selection.products,
            effects_ ? &*effects_ : nullptr};
  }

  SliceImagers plan(std::span<Slice> together) {
    SliceImagers slices;
    uncompressed_.clear();
    for (Slice& slice : together) {
      if (options_.compress && options_.verify)
        uncompressed_[slice.channel] = slice.products.front();
      const double error =
          options_.compress && has_samples(slice)
              ? compress_slice(slice, geometry_, options_.epsilon, report_, context_)
              : 0;
      const StageTimer timer(context_, "plan");
      const Observation observation = layout().observation_of(slice.interval, slice.channel);
      const SliceImager& imager = *slices.emplace_back(
          std::make_unique<SliceImager>(std::move(slice), observation, imaging(error)));
      if (!imager.plan()) continue;
      if (!options_.force && !options_.dry_run)
        refuse_if_absurdly_slow(*choice_.gridder, *imager.plan());
      if (report_.gridder.empty()) report_plan(imager, options_.epsilon, error, report_, context_);
    }
    report_.memory_bytes = std::max(
        report_.memory_bytes, check_memory(slices, images(slices.size()), reader_.batch_bytes(),
                                           options_.memory_budget()));
    return slices;
  }

  void image(const SliceImagers& slices) {
    for (const auto& slice : slices) {
      slice->make_first_images(options_.makes_psf(), context_);
      check_dirty(*slice);
      if (!options_.deconvolves() || slices.size() > 1) slice->rest();
      if (options_.makes_psf()) finisher_.add_psf(*slice, context_);
      finisher_.add_dirty(*slice, options_.deconvolves());
      if (!earlier_) continue;
      earlier_->load(*slice);
      slice->update_residuals({0, static_cast<int>(slice->products())}, context_);
      slice->rest();
    }
    if (!options_.deconvolves()) return;
    if (!report_.clean) report_.clean.emplace();

    for (const CleanGroup& group : group_for_cleaning(slices, options_.planes)) {
      if (const std::string name = describe(group, options_); !name.empty())
        context_.notice(fmt::format("Now {}", name));
      const std::vector<ScaleComponent> components = script_.run(group, *report_.clean, context_);
      if (options_.save_source_list && group.products.begin == 0) save_sources(group, components);
    }
    for (const auto& slice : slices) slice->finish();
    for (const auto& slice : slices) finisher_.add_cleaned(*slice, context_);
  }

  void save_sources(const CleanGroup& group, const std::vector<ScaleComponent>& components) {
    const int interval = group.slices.front()->slice().interval;
    const SourceList list =
        list_sources(group, components, layout().observation_of(interval, mfs_channel), options_);
    write_text_file(outputs_.names().source_list(interval), format_source_list(list));
  }

  void check_dirty(const SliceImager& slice) {
    Backend& backend = *choice_.backend;
    for (std::size_t product = 0; product < slice.products(); ++product) {
      blank_planes_ += slice.is_blank(product) ? 1 : 0;
      if (slice.is_blank(product)) continue;
      if (backend.statistics(slice.residual(product)).non_finite_pixels > 0) {
        throw InputError(
            fmt::format("{}: some visibilities are too large for a 32-bit image; flag them",
                        reader_.summary().origin));
      }
      if (!options_.verify) continue;
      HostImage copy;
      verify(backend.view(slice.residual(product), copy),
             options_.compress ? uncompressed_.at(slice.slice().channel)
                               : slice.slice().products[product]);
    }
  }

  void verify(const HostImage& dirty, const SampleSet& samples) {
    const StageTimer timer(context_, "verify");
    const Verification found = verify_dirty_image(dirty, samples, context_);
    if (report_.verification && report_.verification->error >= found.error) return;
    report_.verification = found;
    if (found.error <= report_.plan.promised_error()) return;
    context_.warning(fmt::format(
        "the dirty image is off by {:.2g}, more than --epsilon; a bright source outside the "
        "field can do this, and a smaller --epsilon cures it",
        found.error));
  }

  void take_image(const PlaneLabel& label, const HostImage& image) {
    outputs_.write(label, image, context_);
    report_.add(label, image, outputs_.names().image(label.id, label.role));
  }

  const ImagingOptions& options_;
  const RunContext& context_;
  ImageOutputs outputs_;
  std::future<GridderChoice> starting_;
  GridderChoice choice_;
  std::unique_ptr<VisibilitySource> source_;
  CleanScript script_;
  SliceReader reader_;
  PlaneFinisher finisher_;
  std::optional<Effects> effects_;
  std::optional<EarlierModels> earlier_;
  ImagingReport report_;
  ImageGeometry geometry_;
  std::map<int, SampleSet> uncompressed_;  ///< By channel, and kept only to verify against.
  bool gridder_chosen_ = false;
  int blank_planes_ = 0;
};

}  // namespace

ImagingReport run_imaging(const ImagingOptions& options, const RunContext& context, const Delivery& delivery) {
  validate(options);
  const ThreadLimit threads(options.threads);
  if (options.update_model) check_model_writable(options.data.inputs);
  std::optional<ImageJob> job(std::in_place, options, context, delivery);
  ImagingReport report = job->run();
  if (!options.update_model || options.dry_run) return report;
  std::vector<ModelFile> models = model_files(options, job->layout());
  job.reset();
  predict_into_inputs(options, std::move(models), context);
  return report;
}

}  // namespace uvsplat
