#include "api/image_job.hpp"

#include <future>

#include <fmt/core.h>

#include "api/image_outputs.hpp"
#include "api/loaded_data.hpp"
#include "api/mask.hpp"
#include "api/registry.hpp"
#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/imaging/beam_fit.hpp"
#include "engine/imaging/cotton_schwab.hpp"
#include "engine/imaging/restore.hpp"
#include "engine/io/open_source.hpp"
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
      : options_(options),
        context_(context),
        gridder_(find_gridder(options.gridder)),
        outputs_(options) {}

  ImagingReport run() {
    read();
    plan();
    if (options_.dry_run) return report_;
    {
      const StageTimer timer(context_, "prepare");
      measurement_ = gridder_.make_operator(*backend_, report_.plan, data_.samples, context_);
    }
    residual_ = adjoint(Visibilities::data);
    report_.image = backend_->statistics(*residual_);
    if (report_.image->non_finite_pixels > 0) {
      throw InputError(fmt::format(
          "{}: some visibilities are too large for a 32-bit image; flag them", data_.origin));
    }
    if (options_.clean.niter > 0 || options_.make_psf) make_psf();
    write_dirty();
    if (options_.clean.niter > 0) clean();
    return report_;
  }

 private:
  void read() {
    // Loading the driver takes as long as reading a million samples.
    auto starting = std::async(std::launch::async, [&] { return gridder_.start(options_.device); });
    const auto source = open_source(options_.data.inputs, options_.data.selection, context_);
    geometry_ = {options_.width, options_.height, options_.scale_rad};
    if (!options_.mask.empty()) {
      mask_.emplace(options_.mask);
      geometry_ = mask_->complete(geometry_, source->observation().phase_centre);
    }
    data_ = load_data(*source, options_.data, context_, [&] {
      using namespace std::chrono_literals;
      if (!backend_ && starting.wait_for(0s) == std::future_status::ready)
        backend_ = starting.get();
    });
    if (!backend_) backend_ = starting.get();
    outputs_.set_observation(data_.observation);
  }

  void plan() {
    geometry_ = choose_geometry(geometry_, data_, context_);
    fit_to_image(data_, geometry_, options_.weighting, context_);
    const StageTimer timer(context_, "plan");
    const CostModel model = gridder_.cost_model(*backend_);
    const ImagingPlan plan = make_plan(geometry_, data_.extent, options_.epsilon, model);
    const double images = options_.clean.niter > 0 ? 8 : 2;
    const double bytes =
        model.bytes(plan) + images * sizeof(float) * static_cast<double>(geometry_.pixels());
    if (bytes > backend_->memory_bytes()) {
      throw ResourceError(fmt::format(
          "{} x {} pixels from {} samples need about {} of memory, and {} has {}; use a smaller "
          "--size, or select less data",
          geometry_.width, geometry_.height, data_.counts.kept, format_bytes(bytes),
          backend_->device_name(), format_bytes(backend_->memory_bytes())));
    }
    report_ = {data_.observation, data_.counts, backend_->device_name(), plan, bytes,
               outputs_.planned()};
    context_.notice(
        fmt::format("Gridding ({}) on {}: {}", gridder_.name, report_.device, describe(plan)));
  }

  std::unique_ptr<Image> adjoint(Visibilities which) {
    auto image = backend_->make_image(geometry_);
    measurement_->adjoint(which, *image, context_);
    return image;
  }

  void make_psf() {
    psf_ = adjoint(Visibilities::ones);
    const HostImage psf = backend_->download(*psf_);
    report_.beam = options_.beam ? *options_.beam : fit_beam(psf, context_);
    outputs_.set_beam(*report_.beam);
    outputs_.write("psf", psf, context_);
  }

  void write_dirty() {
    const HostImage dirty = backend_->download(*residual_);
    if (options_.beam) outputs_.set_beam(*(report_.beam = options_.beam));
    outputs_.write("dirty", dirty, context_);
    if (!options_.verify) return;
    const StageTimer timer(context_, "verify");
    report_.verification = verify_dirty_image(dirty, data_.samples, context_);
    if (report_.verification->error > options_.epsilon) {
      context_.warning(fmt::format(
          "the dirty image is off by {:.2g}, more than --epsilon; a bright source outside the "
          "field can do this, and a smaller --epsilon cures it",
          report_.verification->error));
    }
  }

  void clean() {
    CleanSettings settings = options_.clean;
    if (const auto noise = options_.limit_to_thermal_noise
                               ? estimate_thermal_noise_jy(data_.samples)
                               : std::nullopt) {
      settings.most_noise_jy = *noise;
      context_.notice(fmt::format("Thermal noise: at most {}/beam", format_flux(*noise)));
    }
    context_.notice(describe_limits(options_.deconvolver, settings));
    const auto model = backend_->make_image(geometry_);
    std::unique_ptr<Image> mask;
    if (mask_) {
      mask = backend_->make_image(geometry_);
      backend_->upload(mask_->pixels(geometry_), *mask);
    }
    const auto deconvolver = find_deconvolver(options_.deconvolver).make(*backend_);
    CottonSchwab cycles(*backend_, *measurement_, *deconvolver, {*psf_, *residual_, *model},
                        settings, mask.get());
    const CleanStop stop = cycles.run(context_);
    report_.clean = {stop, cycles.history(), cycles.current(),
                     backend_->statistics(*residual_).rms};
    measurement_.reset();
    write_cleaned(backend_->download(*model));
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
  const GridderEntry& gridder_;
  ImageOutputs outputs_;
  ImagingReport report_;
  ImageGeometry geometry_;
  std::optional<Mask> mask_;
  LoadedData data_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<MeasurementOperator> measurement_;
  std::unique_ptr<Image> psf_;
  std::unique_ptr<Image> residual_;
};

}  // namespace

ImagingReport run_imaging(const ImagingOptions& options, const RunContext& context) {
  validate(options);
  return ImageJob(options, context).run();
}

}  // namespace uvsplat
