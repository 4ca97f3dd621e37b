#include "jobs/image/loaded_data.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/host_memory.hpp"
#include "engine/core/units.hpp"
#include "engine/samples/auto_geometry.hpp"

namespace uvsplat {
namespace {

std::string describe(const FarSource& source) {
  return fmt::format("{}/beam at {} {} and {} {}", format_flux(source.peak_jy),
                     format_angle(std::abs(source.l)), source.l < 0 ? "west" : "east",
                     format_angle(std::abs(source.m)), source.m < 0 ? "south" : "north");
}

/// Returns the end of the notice of the size; empty if that stays.
std::string widen_for_sources(ImageGeometry& geometry, const WantedField& field,
                              const RunContext& context) {
  std::string reason;
  std::optional<FarSource> outside;
  for (const FarSource& source : field.find_sources(geometry)) {
    if (source.field_rad > std::max(field.max_size, geometry.width) * geometry.scale_rad) {
      if (!outside || source.peak_jy > outside->peak_jy) outside = source;
    } else if (const int size = suggest_size(source.field_rad, geometry.scale_rad, field.max_size);
               size > geometry.width) {
      geometry.width = geometry.height = size;
      reason = ", to hold a source of " + describe(source);
    }
  }
  if (outside) {
    context.warning(fmt::format(
        "a source of {} lies outside the image, and its sidelobes stay in it; "
        "--size {:.0f} would hold it, or use --shift",
        describe(*outside), 2 * std::ceil(outside->field_rad / geometry.scale_rad / 2)));
  }
  return reason;
}

}  // namespace

void check_room(const std::string& origin, double expected_bytes, double available_bytes) {
  if (expected_bytes <= available_bytes) return;
  throw ResourceError(
      fmt::format("{}: the samples that are imaged together need about {} of memory, and there is "
                  "{}; select less with "
                  "--spws, --channel-range or --interval",
                  origin, format_bytes(expected_bytes), format_bytes(available_bytes)));
}

LoadedData load_data(VisibilitySource& source, const DataOptions& options,
                     const RunContext& context) {
  SampleFeed feed(source, options, context);
  check_room(feed.origin(), source.product_bytes(), static_cast<double>(host_memory_bytes()));
  SampleSet samples;
  DataSummary summary =
      feed.read_all([&](ProductChunks chunks) { samples.push_back(std::move(chunks.front())); });
  summary.extent = measure_extent(samples);
  return {std::move(summary), std::move(samples)};
}

ImageGeometry choose_geometry(ImageGeometry wanted, const DataSummary& data,
                              const WantedField& field, const RunContext& context) {
  const double longest = data.extent.max_uv;
  if (wanted.scale_rad == 0) {
    if (longest == 0 || longest > 1e15) {
      throw InputError(fmt::format(
          "{}: the longest baseline is {:g} wavelengths, so no scale can be chosen; check the uvw "
          "coordinates, or give --scale",
          data.origin, longest));
    }
    wanted.scale_rad = suggest_scale_rad(longest);
    context.notice(fmt::format("Chose --scale {}: {:.1f} pixels across the finest fringe",
                               as_typed(format_angle(wanted.scale_rad)),
                               1 / (longest * wanted.scale_rad)));
  }
  if (wanted.width == 0) {
    wanted.width = wanted.height = suggest_size(field.radians, wanted.scale_rad);
    std::string reason = field.find_sources ? widen_for_sources(wanted, field, context) : "";
    const double covered = wanted.width * wanted.scale_rad;
    if (reason.empty() && covered < field.radians) {
      reason =
          fmt::format(", though the {} {}", field.of_beam ? "beam covers" : "short baselines see",
                      format_angle(field.radians));
    }
    context.notice(fmt::format("Chose --size {}: a field of {}{}", wanted.width,
                               format_angle(covered), reason));
  }
  return wanted;
}

ImageGeometry choose_geometry(ImageGeometry wanted, const LoadedData& data,
                              const RunContext& context, VisibilitySource* source) {
  WantedField field{wanted.width == 0 ? suggest_field_rad(data.samples, data.extent.max_uv) : 0};
  if (source) {
    field.find_sources = [&](const ImageGeometry& image) {
      return find_far_sources(
          [&](const auto& visit) { visit(data.samples); }, image,
          visible_field_rad(source->stations(), data.observation.centre_frequency_hz), alone(),
          context);
    };
  }
  return choose_geometry(wanted, data, field, context);
}

void log_samples(const DataSummary& data, const ImageGeometry& geometry, const Weighting& weighting,
                 const RunContext& context) {
  if (data.passes_grid(geometry)) {
    const double reach = std::max(data.extent.max_u, data.extent.max_v);
    const std::string cure = fmt::format("--scale {} or finer would keep them all",
                                         as_typed(format_angle(round_angle_down(0.4999 / reach))));
    if (data.counts.kept == 0) data.nothing_left(cure);
    context.warning(fmt::format("{} samples lie beyond the grid of {} pixels and are dropped; {}",
                                data.counts[DropReason::beyond_grid],
                                format_angle(geometry.scale_rad), cure));
  }
  context.notice("Samples: " + data.counts.describe());
  context.notice(fmt::format(
      "Weighting: {}{}", describe_scheme(weighting),
      weighting.taper_rad > 0 ? ", tapered to " + format_angle(weighting.taper_rad) : ""));
}

void reject_taper(const DataSummary& data, const Weighting& weighting) {
  if (weighting.taper_rad == 0) data.nothing_left("widen the range of -minuv-l and -maxuv-l");
  throw InputError(fmt::format(
      "{}: a taper of {} leaves no weight on any baseline; use a smaller --taper-gaussian",
      data.origin, format_angle(weighting.taper_rad)));
}

void fit_to_image(LoadedData& data, const ImageGeometry& geometry, const Weighting& weighting,
                  const RunContext& context) {
  const StageTimer timer(context, "weight");
  if (data.passes_grid(geometry)) {
    for (SampleChunk& chunk : data.samples) grid_stage(geometry).apply({&chunk, 1}, data.counts);
  }
  log_samples(data, geometry, weighting, context);
  apply_weighting(weighting, geometry, data.samples);
  if (weighting.taper_rad > 0 || weighting.tukey.any() || data.counts.kept != data.extent.count)
    data.extent = measure_extent(data.samples);
  if (data.extent.count == 0) reject_taper(data, weighting);
}

}  // namespace uvsplat
