#include "jobs/image/sample_feed.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "engine/samples/drop_if.hpp"

namespace uvsplat {

void DataSummary::nothing_left(std::string_view cure) const {
  const std::string dropped = counts.describe_dropped();
  throw NoSamples(fmt::format("{}: no sample is left to image ({}); {}", origin,
                              dropped.empty() ? "none is selected" : "dropped: " + dropped, cure));
}

SampleFeed::SampleFeed(VisibilitySource& source, const DataOptions& options,
                       const RunContext& context, Team& team)
    : source_(source),
      options_(options),
      context_(context),
      team_(team),
      summary_{.observation = source.observation()} {
  for (const std::filesystem::path& input : options.inputs) {
    summary_.origin += (summary_.origin.empty() ? "" : ", ") + input.string();
  }
  exclusions_ =
      options.exclusions.empty() ? options.drawn_exclusions : read_exclusions(options.exclusions);
  if (!options.shift) return;
  SkyDirection& centre = summary_.observation.phase_centre;
  const double distance_rad = separation_rad(*options.shift, centre);
  if (distance_rad > pi / 2) {
    throw InputError(
        fmt::format("{}: --shift is {} from the phase centre, on the far side of the sky; give the "
                    "new centre itself, and not an offset",
                    summary_.origin, format_angle(distance_rad)));
  }
  context.notice(fmt::format("Shifting the phase centre by {}", format_angle(distance_rad)));
  rephasing_.emplace(centre, *options.shift);
  std::tie(centre.ra_rad, centre.dec_rad) = std::tie(options.shift->ra_rad, options.shift->dec_rad);
}

DataSummary SampleFeed::read_all(const std::function<void(ProductChunks)>& take) {
  const StageTimer timer(context_, "read");
  if (passes_++ > 0) source_.rewind();
  summary_.counts = {};
  summary_.extent = {};
  for (ProductChunks chunks; !(chunks = source_.next_products()).empty();) {
    edit(chunks);
    take(std::move(chunks));
    context_.progress("reading", source_.fraction_read());
  }
  // The cuts have counted their kept samples down from zero.
  summary_.counts += source_.counts();
  if (passes_ == 1) check_whole(join_team());
  return summary_;
}

SampleCounts SampleFeed::join_team() {
  summary_.counts = add_up(team_, summary_.counts);
  summary_.extent = add_up(team_, summary_.extent);
  uncut_extent_ = add_up(team_, uncut_extent_);
  all_zero_ = add_up(team_, all_zero_ ? 0 : 1) == 0;
  for (const int antenna : gather_all(team_, std::vector(antennas_.begin(), antennas_.end())))
    antennas_.insert(antenna);
  return add_up(team_, source_.counts());
}

void SampleFeed::edit(ProductChunks& chunks) {
  if (rephasing_) parallel_for(chunks.size(), [&](std::size_t i) { rephasing_->apply(chunks[i]); });
  all_zero_ =
      all_zero_ && std::ranges::all_of(chunks, [](const SampleChunk& chunk) {
        return std::ranges::all_of(chunk.value, [](Complex value) { return value == Complex{}; });
      });
  if (!options_.excluded_antennas.empty()) {
    for (const int antenna : antennas_in(chunks)) antennas_.insert(antenna);
  }
  if (options_.uv_range != UvRange()) uncut_extent_ += measure_extent(chunks.front());
  cut(chunks);
  for (const SampleChunk& chunk : chunks) summary_.extent += measure_extent(chunk);
  if (!grid_ || !summary_.passes_grid(*grid_)) return;
  const std::uint64_t before = measure_extent(chunks.front()).count;
  SampleCounts uncounted;
  drop_beyond_grid(*grid_, chunks, uncounted);
  const std::uint64_t dropped = before - measure_extent(chunks.front()).count;
  summary_.counts.kept -= dropped;
  summary_.counts[DropReason::beyond_grid] += dropped;
}

void SampleFeed::cut(ProductChunks& chunks) {
  const auto drop = [&](SampleSet& samples, const Exclusions& exclusions, SampleCounts& counts) {
    drop_outside(options_.uv_range, samples, counts);
    drop_antennas(options_.excluded_antennas, samples, counts);
    drop_excluded(exclusions, samples, counts);
  };
  SampleSet others(std::make_move_iterator(chunks.begin() + 1),
                   std::make_move_iterator(chunks.end()));
  chunks.resize(1);
  // The first product's amplitudes decide for all.
  const bool by_amplitude = !others.empty() && !exclusions_.amplitude.empty();
  const BulkVector<float> before = by_amplitude ? chunks.front().weight : BulkVector<float>();
  drop(chunks, exclusions_, summary_.counts);
  if (others.empty()) return;
  SampleCounts uncounted;
  drop(others, {.uv = exclusions_.uv, .baselines = exclusions_.baselines}, uncounted);
  if (by_amplitude) {
    drop_if(others, uncounted, DropReason::excluded, [&](const SampleAt& sample) {
      return before[sample.index] > 0 && chunks.front().weight[sample.index] == 0;
    });
  }
  std::ranges::move(others, std::back_inserter(chunks));
}

void SampleFeed::check_whole(const SampleCounts& read) const {
  if (read.kept == 0) summary_.nothing_left("check the flags, the weights and the selection");
  if (all_zero_) {
    context_.warning(
        fmt::format("{}: every visibility is zero, so the image will be empty; if the column was "
                    "never filled, choose another with --data-column",
                    summary_.origin));
  }
  if (summary_.counts[DropReason::outside_uv_range] == read.kept) {
    summary_.nothing_left(
        fmt::format("set --minuv-l and --maxuv-l within {:.4g} to {:.4g} wavelengths",
                    uncut_extent_.min_uv, uncut_extent_.max_uv));
  }
  for (const int antenna : options_.excluded_antennas) {
    if (antennas_.contains(antenna)) continue;
    context_.warning(fmt::format(
        "--exclude-antennas names {}, which is in no selected row; those have antennas {} to {}",
        antenna, *antennas_.begin(), *antennas_.rbegin()));
  }
  if (summary_.counts.kept + summary_.counts[DropReason::beyond_grid] == 0)
    summary_.nothing_left("exclude less");
}

}  // namespace uvsplat
