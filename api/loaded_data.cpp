#include "api/loaded_data.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/units.hpp"
#include "engine/visibilities/auto_geometry.hpp"
#include "engine/visibilities/exclusions.hpp"

namespace uvsplat {
namespace {

[[noreturn]] void nothing_left(const LoadedData& data, std::string_view cure) {
  const std::string dropped = data.counts.describe_dropped();
  throw NoSamples(fmt::format("{}: no sample is left to image ({}); {}", data.origin,
                              dropped.empty() ? "none is selected" : "dropped: " + dropped, cure));
}

/// Refuses as soon as it is plain that the samples will not fit, not when the system kills the run.
void check_room(const LoadedData& data, double bytes_so_far, double fraction_read) {
  const double expected = bytes_so_far / std::max(fraction_read, 1e-9);
  const auto available = static_cast<double>(host_memory_bytes());
  // Early chunks are a poor guide where other bands' are still being filled, but they err low.
  if (expected <= available) return;
  throw ResourceError(fmt::format(
      "{}: the selected samples need about {} of memory, and this machine has {}; select less with "
      "--spws, --channel-range or --interval",
      data.origin, format_bytes(expected), format_bytes(available)));
}

bool all_zero(const SampleSet& samples) {
  return std::ranges::all_of(samples, [](const SampleChunk& chunk) {
    return std::ranges::all_of(chunk.value, [](Complex value) { return value == Complex{}; });
  });
}

void exclude(LoadedData& data, const std::vector<int>& antennas, const Exclusions& exclusions,
             const RunContext& context) {
  const std::vector<int> present = antennas.empty() ? antennas : antennas_in(data.samples);
  for (const int antenna : antennas) {
    if (std::ranges::binary_search(present, antenna)) continue;
    context.warning(fmt::format(
        "--exclude-antennas names {}, which is in no selected row; those have antennas {} to {}",
        antenna, present.front(), present.back()));
  }
  drop_antennas(antennas, data.samples, data.counts);
  drop_excluded(exclusions, data.samples, data.counts);
  if (data.counts.kept == 0) nothing_left(data, "exclude less");
}

void cut_to_grid(LoadedData& data, const ImageGeometry& geometry, const RunContext& context) {
  const double reach = std::max(data.extent.max_u, data.extent.max_v);
  if (reach < geometry.uv_limit()) return;
  drop_beyond_grid(geometry, data.samples, data.counts);
  const std::string cure = fmt::format("--scale {} or finer would keep them all",
                                       as_typed(format_angle(round_angle_down(0.4999 / reach))));
  if (data.counts.kept == 0) nothing_left(data, cure);
  context.warning(fmt::format("{} samples lie beyond the grid of {} pixels and are dropped; {}",
                              data.counts[DropReason::beyond_grid],
                              format_angle(geometry.scale_rad), cure));
}

}  // namespace

LoadedData load_data(VisibilitySource& source, const DataOptions& options,
                     const RunContext& context, const std::function<void()>& between_chunks) {
  const StageTimer timer(context, "read");
  LoadedData data{.observation = source.observation()};
  for (const std::filesystem::path& input : options.inputs) {
    data.origin += (data.origin.empty() ? "" : ", ") + input.string();
  }
  const Exclusions exclusions =
      options.exclusions.empty() ? Exclusions() : read_exclusions(options.exclusions);
  double bytes = 0;
  while (std::optional<SampleChunk> chunk = source.next()) {
    bytes += static_cast<double>(chunk->bytes());
    check_room(data, bytes, source.fraction_read());
    data.samples.push_back(std::move(*chunk));
    context.progress("reading", source.fraction_read());
    if (between_chunks) between_chunks();
  }
  data.counts = source.counts();
  if (data.counts.kept == 0) nothing_left(data, "check the flags, the weights and the selection");

  if (all_zero(data.samples)) {
    context.warning(
        fmt::format("{}: every visibility is zero, so the image will be empty; if the column was "
                    "never filled, choose another with --data-column",
                    data.origin));
  }
  data.extent = measure_extent(data.samples);
  drop_outside(options.uv_range, data.samples, data.counts);
  if (data.counts.kept == 0) {
    nothing_left(data,
                 fmt::format("set --minuv-l and --maxuv-l within {:.4g} to {:.4g} wavelengths",
                             data.extent.min_uv, data.extent.max_uv));
  }
  exclude(data, options.excluded_antennas, exclusions, context);
  if (data.counts.kept != data.extent.count) data.extent = measure_extent(data.samples);
  return data;
}

ImageGeometry choose_geometry(ImageGeometry wanted, const LoadedData& data,
                              const RunContext& context) {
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
    const double field = suggest_field_rad(data.samples, longest);
    wanted.width = wanted.height = suggest_size(field, wanted.scale_rad);
    const double covered = wanted.width * wanted.scale_rad;
    context.notice(fmt::format(
        "Chose --size {}: a field of {}{}", wanted.width, format_angle(covered),
        covered < field ? fmt::format(", though the short baselines see {}", format_angle(field))
                        : ""));
  }
  return wanted;
}

void fit_to_image(LoadedData& data, const ImageGeometry& geometry, const Weighting& weighting,
                  const RunContext& context) {
  const StageTimer timer(context, "weight");
  cut_to_grid(data, geometry, context);
  context.notice("Samples: " + data.counts.describe());
  const bool tapered = weighting.taper_rad > 0;
  context.notice(fmt::format("Weighting: {}{}", describe_scheme(weighting),
                             tapered ? ", tapered to " + format_angle(weighting.taper_rad) : ""));
  apply_weighting(weighting, geometry, data.samples);
  if (tapered || data.counts.kept != data.extent.count) data.extent = measure_extent(data.samples);
  if (data.extent.count == 0) {
    throw InputError(fmt::format(
        "{}: a taper of {} leaves no weight on any baseline; use a smaller --taper-gaussian",
        data.origin, format_angle(weighting.taper_rad)));
  }
}

}  // namespace uvsplat
