#include "api/live/imager.hpp"

#include <fmt/core.h>

#include "api/host_gridders.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::live {
namespace {

/// Those of the imager and of CLEAN, and the copies on show.
constexpr int images_held = 3 * images_while_cleaning;

bool within(IndexRange range, int number) {
  return number >= range.begin && number < range.end;
}

/// Returns how many samples were outside the ranges.
std::uint64_t clear_outside(const Cuts& cuts, const std::vector<int>& steps,
                            const std::vector<int>& channels, SampleChunk& chunk) {
  std::uint64_t cleared = 0;
  std::size_t index = 0;
  for (const int step : steps) {
    for (const int channel : channels) {
      if (!within(cuts.steps, step) || !within(cuts.channels, channel)) {
        cleared += chunk.weight[index] > 0 ? 1 : 0;
        chunk.weight[index] = 0;
        chunk.value[index] = 0;
      }
      ++index;
    }
  }
  return cleared;
}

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
    cut(cuts);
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

void Imager::cut(const Cuts& cuts) {
  drop_outside(cuts.uv_range, data_.samples, data_.counts);
  drop_antennas(cuts.excluded_antennas, data_.samples, data_.counts);
  drop_excluded(cuts.exclusions, data_.samples, data_.counts);
  if (data_.counts.kept == 0) {
    throw NoSamples(fmt::format(
        "{}: no sample is left to image; widen the ranges, take back an antenna, or undo an "
        "exclusion",
        data_.origin));
  }
  if (data_.counts.kept != data_.extent.count) data_.extent = measure_extent(data_.samples);
}

Imager::Prepared Imager::prepare(const RunContext& context) const {
  const StageTimer timer(context, "plan");
  const GridderEntry& gridder = find_gridder(gridding_.gridder);
  const ImageGeometry& geometry = gridding_.geometry;
  const CostModel model = gridder.cost_model(backend_, gridding_.epsilon);
  const ImagingPlan plan =
      plan_for(gridder, geometry, data_.extent, gridding_.epsilon, model, gridding_.kernel);
  if (!gridding_.force) refuse_if_absurdly_slow(gridder, plan);
  if (const std::string need = memory_shortfall(plan, model, backend_, images_held);
      !need.empty()) {
    throw ResourceError(fmt::format(
        "viewing {} x {} pixels needs {}; choose a smaller size, or use 'uvsplat image'",
        geometry.width, geometry.height, need));
  }
  return {plan, gridder.make_operator(backend_, plan, data_.samples, context)};
}

void Imager::transform(const RunContext& context) {
  measurement().dirty_and_psf(*dirty_, *psf_, context);
}

}  // namespace uvsplat::live
