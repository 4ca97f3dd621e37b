#include "api/image_job.hpp"

#include <future>
#include <map>

#include <fmt/core.h>

#include "api/clean_steps.hpp"
#include "api/gridder_choice.hpp"
#include "api/host_gridders.hpp"
#include "api/image_outputs.hpp"
#include "api/loaded_data.hpp"
#include "api/mask.hpp"
#include "api/registry.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "engine/imaging/beam_fit.hpp"
#include "engine/imaging/cotton_schwab.hpp"
#include "engine/imaging/restore.hpp"
#include "engine/io/open_source.hpp"
#include "engine/visibilities/compress.hpp"
#include "engine/visibilities/thermal_noise.hpp"

namespace uvsplat {
namespace {

std::string describe_limits(std::string_view deconvolver, const CleanSettings& clean) {
  std::string text =
      fmt::format("Cleaning ({}, gain {:g}, mgain {:g}) to ", deconvolver, clean.gain, clean.mgain);
  if (clean.auto_threshold_sigma > 0)
    text += fmt::format("{:g} sigma or ", clean.auto_threshold_sigma);
  if (clean.threshold_jy > 0) text += format_flux(clean.threshold_jy) + " or ";
  return text + fmt::format("{} components", clean.niter);
}

class ImageJob {
 public:
  ImageJob(const ImagingOptions& options, const RunContext& context)
      : options_(options), context_(context), outputs_(options) {}

  ImagingReport run() {
    read();
    weight();
    plan(options_.compress ? compress_samples() : 0);
    if (options_.dry_run) return report_;
    {
      const StageTimer timer(context_, "prepare");
      measurement_ = choice_.gridder->make_operator(*backend_, plan_, data_.samples, context_);
    }
    make_first_images();
    report_.image = backend_->statistics(*residual_);
    if (report_.image->non_finite_pixels > 0) {
      throw InputError(fmt::format(
          "{}: some visibilities are too large for a 32-bit image; flag them", data_.origin));
    }
    if (psf_) write_psf();
    write_dirty();
    if (options_.clean.niter > 0) clean();
    return report_;
  }

 private:
  void read() {
    // Loading the driver takes as long as reading a million samples.
    auto starting = std::async(std::launch::async, [&] {
      return start_gridder(options_.gridder, options_.device, options_.epsilon);
    });
    Selection selection = options_.data.selection;
    selection.remainders = options_.epsilon < least_single_epsilon;
    const auto source = open_source(options_.data.inputs, selection, context_);
    geometry_ = {options_.width, options_.height, options_.scale_rad};
    read_steps(source->observation().phase_centre);
    data_ = load_data(*source, options_.data, context_, [&] {
      using namespace std::chrono_literals;
      if (starting.valid() && starting.wait_for(0s) == std::future_status::ready)
        choice_ = starting.get();
    });
    if (starting.valid()) choice_ = starting.get();
    outputs_.set_observation(data_.observation);
  }

  void read_steps(const SkyDirection& centre) {
    steps_ = options_.clean_steps.empty()
                 ? std::vector<CleanStep>{{options_.deconvolver, options_.clean, options_.mask}}
                 : read_clean_steps(options_.clean_steps);
    for (const CleanStep& step : steps_) {
      if (step.mask.empty() || masks_.contains(step.mask)) continue;
      geometry_ = masks_.emplace(step.mask, step.mask).first->second.complete(geometry_, centre);
      for (const auto& output : outputs_.planned()) check_output(output, {.mask = step.mask});
    }
  }

  void weight() {
    geometry_ = choose_geometry(geometry_, data_, context_);
    fit_to_image(data_, geometry_, options_.weighting, context_);
    report_ = {
        .observation = data_.observation, .counts = data_.counts, .outputs = outputs_.planned()};
    if (options_.clean.niter > 0 && options_.limit_to_thermal_noise &&
        options_.clean_steps.empty()) {
      thermal_noise_jy_ = estimate_thermal_noise_jy(data_.samples);
    }
  }

  /// Returns the part of the epsilon that it has used.
  double compress_samples() {
    const StageTimer timer(context_, "compress");
    if (options_.verify) uncompressed_ = data_.samples;
    // At the least epsilon that floats reach, there is only the planner's margin to spend.
    const double epsilon = options_.epsilon;
    const double share =
        std::clamp(epsilon - least_gridding_epsilon(), 0.15 * epsilon, 0.5 * epsilon);
    Compression merged = compress(std::move(data_.samples), geometry_, share, context_);
    context_.notice(fmt::format("Compressed {} samples to {}, a ratio of {:.2f}", merged.before,
                                merged.after, merged.ratio()));
    data_.samples = std::move(merged.samples);
    data_.extent = measure_extent(data_.samples);
    report_.compressed_samples = merged.after;
    return merged.error;
  }

  double least_gridding_epsilon() const {
    return options_.epsilon < least_single_epsilon ? 0 : least_single_epsilon;
  }

  void plan(double error_so_far) {
    const double epsilon = std::max(options_.epsilon - error_so_far, least_gridding_epsilon());
    const int images = options_.clean.niter > 0 ? images_while_cleaning : 2;
    reconsider(choice_, {geometry_, epsilon, options_.kernel, images}, data_.samples, context_);
    backend_ = choice_.backend.get();
    const GridderEntry& gridder = *choice_.gridder;
    if (!choice_.reason.empty())
      context_.notice(fmt::format("Chose --gridder {}: {}", gridder.name, choice_.reason));
    const StageTimer timer(context_, "plan");
    const CostModel model = gridder.cost_model(*backend_, epsilon);
    plan_ = plan_for(gridder, geometry_, data_.extent, epsilon, model, options_.kernel);
    if (!options_.force && !options_.dry_run) refuse_if_absurdly_slow(gridder, plan_);
    if (const std::string need = memory_shortfall(plan_, model, *backend_, images); !need.empty()) {
      throw ResourceError(fmt::format(
          "{} x {} pixels from {} samples need {}; use a smaller --size, or select less data",
          geometry_.width, geometry_.height, data_.counts.kept, need));
    }
    report_.gridder = gridder.name;
    report_.device = backend_->device_name();
    report_.memory_bytes = predicted_bytes(plan_, model, images);
    report_.plan = plan_;
    report_.plan.epsilon = options_.epsilon;
    report_.plan.predicted_error += error_so_far;
    if (!gridder.has_kernel) report_.method = describe(gridder, plan_);
    context_.notice(fmt::format("Gridding ({}) on {}: {}", gridder.name, report_.device,
                                describe(gridder, plan_)));
    if (report_.plan.promised_error() > options_.epsilon) {
      context_.notice(
          fmt::format("With this kernel the error may reach {:.1e}, in place of --epsilon",
                      report_.plan.promised_error()));
    }
  }

  void make_first_images() {
    residual_ = backend_->make_image(geometry_);
    if (options_.clean.niter > 0 || options_.make_psf) {
      psf_ = backend_->make_image(geometry_);
      measurement_->dirty_and_psf(*residual_, *psf_, context_);
    } else {
      measurement_->adjoint(Visibilities::data, *residual_, context_);
    }
  }

  void write_psf() {
    HostImage copy;
    const HostImage& psf = backend_->view(*psf_, copy);
    report_.beam = options_.beam ? *options_.beam : fit_beam(psf, context_);
    outputs_.set_beam(*report_.beam);
    outputs_.write("psf", psf, context_);
  }

  void write_dirty() {
    HostImage copy;
    const HostImage& dirty = backend_->view(*residual_, copy);
    if (options_.beam) outputs_.set_beam(*(report_.beam = options_.beam));
    outputs_.write("dirty", dirty, context_);
    if (!options_.verify) return;
    const StageTimer timer(context_, "verify");
    report_.verification =
        verify_dirty_image(dirty, options_.compress ? uncompressed_ : data_.samples, context_);
    uncompressed_.clear();
    if (report_.verification->error > report_.plan.promised_error()) {
      context_.warning(fmt::format(
          "the dirty image is off by {:.2g}, more than --epsilon; a bright source outside the "
          "field can do this, and a smaller --epsilon cures it",
          report_.verification->error));
    }
  }

  void clean() {
    if (const auto noise = thermal_noise_jy_) {
      steps_.front().settings.most_noise_jy = *noise;
      context_.notice(fmt::format("Thermal noise: at most {}/beam, which also bounds sigma",
                                  format_flux(*noise)));
    }
    const auto model = backend_->make_image(geometry_);
    CleanOutcome& outcome = report_.clean.emplace();
    for (const CleanStep& step : steps_) run_step(step, *model, outcome);
    outcome.residual_rms_jy = backend_->statistics(*residual_).rms;
    measurement_.reset();
    psf_.reset();
    HostImage copy;
    write_cleaned(backend_->view(*model, copy));
  }

  void run_step(const CleanStep& step, Image& model, CleanOutcome& outcome) {
    context_.notice(describe_limits(step.deconvolver, step.settings));
    std::unique_ptr<Image> mask;
    if (!step.mask.empty()) {
      mask = backend_->make_image(geometry_);
      backend_->upload(masks_.at(step.mask).pixels(geometry_), *mask);
    }
    const auto deconvolver = find_deconvolver(step.deconvolver).make(*backend_);
    CottonSchwab cycles(*backend_, *measurement_, *deconvolver, {*psf_, *residual_, model},
                        step.settings, mask.get());
    outcome.stop = cycles.run(context_);
    outcome.deconvolver = step.deconvolver;
    const CycleRecord start = outcome.kept;
    for (const CycleRecord& record :
         std::span(cycles.history()).subspan(outcome.history.empty() ? 0 : 1)) {
      outcome.history.push_back(counted_from(start, record));
    }
    outcome.kept = counted_from(start, cycles.current());
  }

  void write_cleaned(const HostImage& model) {
    HostImage image = backend_->download(*residual_);
    outputs_.write("model", model, context_);
    outputs_.write("residual", image, context_);
    {
      const StageTimer timer(context_, "restore");
      image = restore(model, std::move(image), *report_.beam);
      backend_->upload(image, *residual_);
      report_.image = backend_->statistics(*residual_);
    }
    outputs_.write("image", image, context_);
  }

  const ImagingOptions& options_;
  const RunContext& context_;
  ImageOutputs outputs_;
  ImagingReport report_;
  ImageGeometry geometry_;
  std::vector<CleanStep> steps_;
  std::map<std::filesystem::path, Mask> masks_;
  LoadedData data_;
  SampleSet uncompressed_;  ///< Kept only to verify against.
  std::optional<double> thermal_noise_jy_;
  ImagingPlan plan_;
  GridderChoice choice_;
  Backend* backend_ = nullptr;
  std::unique_ptr<MeasurementOperator> measurement_;
  std::unique_ptr<Image> psf_;
  std::unique_ptr<Image> residual_;
};

}  // namespace

ImagingReport run_imaging(const ImagingOptions& options, const RunContext& context) {
  validate(options);
  const ThreadLimit threads(options.threads);
  return ImageJob(options, context).run();
}

}  // namespace uvsplat
