#include "viewer/live/cutting.hpp"

#include <fmt/core.h>

namespace uvsplat::live {
namespace {

bool within(IndexRange range, int number) {
  return number >= range.begin && number < range.end;
}

void drop_unwanted(const Cuts& cuts, SampleSet& samples, SampleCounts& counts) {
  drop_outside(cuts.uv_range, samples, counts);
  drop_antennas(cuts.excluded_antennas, samples, counts);
  drop_excluded(cuts.exclusions, samples, counts);
}

/// The first product's amplitudes decide for all, so this one loses what `first` has lost.
SampleSet cut_like(const SampleSet& first, SampleSet samples, const Settings& settings) {
  const NumberedSamples& all = settings.data->samples;
  Cuts cuts = settings.cuts;
  const bool by_amplitude = !std::exchange(cuts.exclusions.amplitude, {}).empty();
  for (std::size_t c = 0; c < samples.size(); ++c) {
    SampleChunk& chunk = samples[c];
    clear_outside(cuts, all.steps[c], all.channels[c], chunk);
    for (std::size_t i = 0; by_amplitude && i < chunk.size(); ++i) {
      if (all.data.samples[c].weight[i] > 0 && first[c].weight[i] == 0)
        chunk.value[i] = chunk.weight[i] = 0;
    }
  }
  SampleCounts uncounted;
  drop_unwanted(cuts, samples, uncounted);
  drop_beyond_grid(settings.gridding.geometry, samples, uncounted);
  return samples;
}

}  // namespace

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

void drop_cut(const Cuts& cuts, LoadedData& data) {
  drop_unwanted(cuts, data.samples, data.counts);
  if (data.counts.kept == 0) {
    throw NoSamples(fmt::format(
        "{}: no sample is left to image; widen the ranges, take back an antenna, or undo an "
        "exclusion",
        data.origin));
  }
  if (data.counts.kept != data.extent.count) data.extent = measure_extent(data.samples);
}

CutSlices cut_into_slices(const Settings& settings, const PlaneLayout& layout,
                          const RunContext& context) {
  const NumberedSamples& all = settings.data->samples;
  const ImageGeometry& geometry = settings.gridding.geometry;
  std::optional<StageTimer> timer(std::in_place, context, "select");
  LoadedData first = all.data;
  for (std::size_t c = 0; c < first.samples.size(); ++c)
    first.counts.kept -=
        clear_outside(settings.cuts, all.steps[c], all.channels[c], first.samples[c]);
  drop_cut(settings.cuts, first);
  drop_beyond_grid(geometry, first.samples, first.counts);
  log_samples(first, geometry, settings.weighting, context);

  std::vector<SampleSet> products(1);
  for (const SampleSet& other : settings.data->other_products) {
    context.check_stop();
    products.push_back(cut_like(first.samples, other, settings));
  }
  products.front() = std::move(first.samples);
  SliceCollector collector(layout, {0, layout.slices()}, products.size());
  for (std::size_t c = 0; c < products.front().size(); ++c) {
    context.check_stop();
    ProductChunks chunks;
    for (SampleSet& samples : products) chunks.push_back(std::move(samples[c]));
    collector.add(std::move(chunks));
  }
  CutSlices cut{static_cast<const DataSummary&>(first), collector.finish()};
  timer.emplace(context, "weight");
  weight_slices(settings.weighting, geometry, settings.planes, cut.slices);
  estimate_thermal_noise(cut.slices);
  return cut;
}

}  // namespace uvsplat::live
