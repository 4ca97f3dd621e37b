#include "jobs/image/sample_feed.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "jobs/image/tangent_plane.hpp"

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
  exclusions_ = exclusion_stage(options.exclusions.empty() ? options.drawn_exclusions
                                                           : read_exclusions(options.exclusions));
  if (!options.shift) return;
  SkyDirection& centre = summary_.observation.phase_centre;
  const double distance_rad = separation_rad(*options.shift, centre);
  if (distance_rad > pi / 2) {
    throw InputError(
        fmt::format("{}: --shift is {} from the phase centre, on the far side of the sky; give the "
                    "new centre itself, and not an offset",
                    summary_.origin, format_angle(distance_rad)));
  }
  if (options.keeps_tangent_plane) {
    context.notice(fmt::format("Shifting the image by {}", format_angle(distance_rad)));
    offset_ = tangent_offset(options, centre);
    shift_ = phase_only_stage(Rephasing(centre, *options.shift));
    return;
  }
  context.notice(fmt::format("Shifting the phase centre by {}", format_angle(distance_rad)));
  shift_ = rephasing_stage(Rephasing(centre, *options.shift));
  std::tie(centre.ra_rad, centre.dec_rad) = std::tie(options.shift->ra_rad, options.shift->dec_rad);
}

DataSummary SampleFeed::read_all(const std::function<void(ProductChunks)>& take) {
  const StageTimer timer(context_, "read");
  if (passes_++ > 0) source_.rewind();
  summary_.counts = {};
  summary_.extent = {};
  const ChunkStage chain = stages();
  for (ProductChunks chunks; !(chunks = source_.next_products()).empty();) {
    chain.apply(chunks, summary_.counts);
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

ChunkStage SampleFeed::stages() {
  const auto fit_grid = [this](std::span<SampleChunk> chunks, SampleCounts& counts) {
    for (const SampleChunk& chunk : chunks) summary_.extent += measure_extent(chunk);
    if (grid_ && summary_.passes_grid(*grid_)) grid_stage(*grid_).apply(chunks, counts);
    if (grid_ && !offset_.is_zero()) grid_stage(*grid_, offset_).apply(chunks, counts);
  };
  return shift_
      .then([this](std::span<SampleChunk> chunks, SampleCounts& /*counts*/) { survey(chunks); })
      .then(uv_range_stage(options_.uv_range))
      .then(baseline_length_stage(options_.baseline_range_m))
      .then(antenna_stage(options_.excluded_antennas))
      .then(exclusions_)
      .then(fit_grid);
}

void SampleFeed::survey(std::span<const SampleChunk> chunks) {
  all_zero_ =
      all_zero_ && std::ranges::all_of(chunks, [](const SampleChunk& chunk) {
        return std::ranges::all_of(chunk.value, [](Complex value) { return value == Complex{}; });
      });
  if (!options_.excluded_antennas.empty()) {
    for (const int antenna : antennas_in(chunks)) antennas_.insert(antenna);
  }
  if (options_.uv_range != UvRange()) uncut_extent_ += measure_extent(chunks.front());
}

void SampleFeed::check_whole(const SampleCounts& read) const {
  const std::uint64_t without_gain = read[DropReason::no_gain];
  if (read.kept == 0)
    summary_.nothing_left(without_gain > 0 ? "check the gains"
                                           : "check the flags, the weights and the selection");
  if (without_gain > 0) {
    context_.warning(fmt::format(
        "{} samples, {:.3g} % of the sound ones, have no gain solution and are left out",
        without_gain,
        100.0 * static_cast<double>(without_gain) / static_cast<double>(without_gain + read.kept)));
  }
  if (all_zero_) {
    context_.warning(
        fmt::format("{}: every visibility is zero, so the image will be empty; if the column was "
                    "never filled, choose another with --data-column",
                    summary_.origin));
  }
  if (summary_.counts[DropReason::outside_uv_range] == read.kept) {
    if (options_.baseline_range_m != UvRange())
      summary_.nothing_left("widen the range of --minuvw-m and --maxuvw-m");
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
