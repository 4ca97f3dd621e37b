#include "viewer/live/imager.hpp"

#include <fmt/core.h>

#include "compute/methods/stacking/probed_operators.hpp"
#include "compute/registry.hpp"
#include "engine/core/parallel.hpp"
#include "engine/samples/thermal_noise.hpp"
#include "viewer/live/cutting.hpp"

namespace uvsplat::live {
namespace {

/// Those of the imager and of CLEAN, and the copies on show.
constexpr int images_on_device = 3 * images_while_cleaning;

}  // namespace

Imager::Imager(const NumberedSamples& all, Backend& backend, Gridding gridding)
    : all_(all), backend_(backend), gridding_(std::move(gridding)), data_(all.data) {}

void Imager::image(const Cuts& cuts, const Weighting& weighting, const RunContext& context) {
  if (cuts != cuts_ || (taper_dropped_some_ && weighting != weighting_)) for_kept_.reset();
  cuts_ = cuts;
  weighting_ = weighting;
  if (!for_all_) prepare_for_all(context);
  {
    const StageTimer timer(context, "select");
    restore_samples(cuts);
    context.check_stop();
    drop_cut(cuts, data_);
  }
  context.check_stop();
  fit_to_image(data_, gridding_.geometry, weighting, context);
  context.check_stop();
  taper_dropped_some_ = data_.extent.count != data_.counts.kept;
  if (for_kept_ && for_kept_->plan.extent.count != data_.extent.count) for_kept_.reset();
  in_use_ = for_kept_ ? &*for_kept_ : &*for_all_;
  in_use_->measurement->reload(context);
  transform(context);
}

void Imager::make_exact(const RunContext& context) {
  in_use_ = &for_kept_.emplace(prepare(context));
  transform(context);
}

void Imager::restore_samples(const Cuts& cuts) {
  std::vector<std::uint64_t> cleared(data_.samples.size());
  parallel_for(cleared.size(), [&](std::size_t i) {
    SampleChunk& chunk = data_.samples[i];
    std::ranges::copy(all_.data.samples[i].value, chunk.value.begin());
    std::ranges::copy(all_.data.samples[i].weight, chunk.weight.begin());
    cleared[i] = clear_outside(cuts, all_.steps[i], all_.channels[i], chunk);
  });
  data_.counts = all_.data.counts;
  data_.extent = all_.data.extent;
  for (const std::uint64_t count : cleared) data_.counts.kept -= count;
}

void Imager::prepare_for_all(const RunContext& context) {
  constexpr IndexRange every{0, std::numeric_limits<int>::max()};
  restore_samples({.steps = every, .channels = every});
  fit_to_image(data_, gridding_.geometry, {.scheme = WeightScheme::natural}, {});
  Prepared prepared = prepare(context);
  dirty_ = backend_.make_image(gridding_.geometry);
  psf_ = backend_.make_image(gridding_.geometry);
  for_all_ = std::move(prepared);
}

CleanGroup Imager::start_cleaning() {
  model_ = backend_.make_image(gridding_.geometry);
  residual_ = backend_.make_image(gridding_.geometry);
  backend_.copy(*dirty_, *residual_);
  const double longest_uv = plan().extent.max_uv;
  return {.set = {.planes = {{*psf_, *residual_, *model_}},
                  .update_residuals =
                      [this](const RunContext& context) {
                        measurement().forward(*model_, context);
                        measurement().adjoint(Visibilities::residual, *residual_, context);
                      }},
          .thermal_noise_jy = estimate_thermal_noise_jy(data_.samples),
          .beam_pixels = longest_uv > 0 ? 1 / (longest_uv * gridding_.geometry.scale_rad) : 0};
}

Imager::Prepared Imager::prepare(const RunContext& context) const {
  const StageTimer timer(context, "plan");
  const GridderEntry& gridder = find_gridder(gridding_.gridder);
  const ImageGeometry& geometry = gridding_.geometry;
  const CostModel model = gridder.cost_model(backend_, gridding_.epsilon);
  const ImagingPlan plan =
      plan_for(gridder, geometry, data_.extent, gridding_.epsilon, model, gridding_.kernel);
  if (!gridding_.force) refuse_if_absurdly_slow(gridder, plan);
  if (const std::string need = memory_shortfall(plan, model, backend_, images_on_device);
      !need.empty()) {
    throw ResourceError(fmt::format(
        "viewing {} x {} pixels needs {}; choose a smaller size, or use 'uvsplat image'",
        geometry.width, geometry.height, need));
  }
  return {plan, make_probed_operator(gridder, backend_, plan, data_.samples, context)};
}

void Imager::transform(const RunContext& context) {
  measurement().dirty_and_psf(*dirty_, *psf_, context);
}

}  // namespace uvsplat::live
