#include "engine/ops/kernels/sample_order.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

constexpr int digit_bits = 11;
constexpr std::size_t digit_values = 1 << digit_bits;

using Runs = std::span<const ChannelRun>;

std::uint64_t sort_key(const ChannelRun& run) {
  return static_cast<std::uint64_t>(run.tile()) << 32 | run.address;
}

std::vector<ChannelRun> find_runs(const SampleChunk& chunk, std::uint32_t chunk_index,
                                  const Binning& binning) {
  const std::vector<double> scales = chunk.inverse_wavelengths();
  const std::size_t channels = scales.size();
  const int bin_mask = -binning.bin_pixels;
  std::vector<std::uint32_t> addresses(channels);
  std::vector<std::uint32_t> tiles(channels);
  BulkVector<ChannelRun> runs(chunk.size() + 1);
  std::size_t used = 0;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const RowPlacer placer(binning, chunk.uvw_m[row]);
    const float* weights = chunk.weight.data() + row * channels;
    for (std::size_t i = 0; i < channels; ++i) {
      // A dropped sample may lie anywhere, even beyond the range of an int.
      const Placement place = placer(weights[i] > 0 ? scales[i] : 0);
      const std::uint32_t x = static_cast<int>(place.x) & bin_mask;
      const std::uint32_t y = static_cast<int>(place.y) & bin_mask;
      const std::uint32_t slab = static_cast<int>(place.slab);
      addresses[i] = (slab * tile_pixels + y % tile_pixels) * tile_pixels + x % tile_pixels;
      tiles[i] = y / tile_pixels << 8 | x / tile_pixels;
    }
    // Where runs end is unpredictable, so this loop has no branch on it.
    std::uint32_t count = 0;
    for (std::size_t i = 0; i < channels; ++i) {
      const std::size_t next = std::min(i + 1, channels - 1);
      const bool kept = weights[i] > 0;
      const bool ends = (next == i) | (addresses[next] != addresses[i]) |
                        (tiles[next] != tiles[i]) | (weights[next] == 0) |
                        (count + 1 == max_run_samples);
      runs[used] = {addresses[i],
                    static_cast<std::uint8_t>(tiles[i]),
                    static_cast<std::uint8_t>(tiles[i] >> 8),
                    static_cast<std::uint16_t>(count + 1),
                    chunk_index,
                    static_cast<std::uint32_t>(row * channels + i - count)};
      used += static_cast<std::size_t>(kept & ends);
      count = (count + 1) * static_cast<std::uint32_t>(kept & !ends);
    }
  }
  return {runs.begin(), runs.begin() + static_cast<std::ptrdiff_t>(used)};
}

/// One stable counting pass on the key's digit at `shift`, from `parts` into `sorted`.
void distribute(const std::vector<Runs>& parts, int shift, std::span<ChannelRun> sorted) {
  const auto digit = [shift](const ChannelRun& run) {
    return (sort_key(run) >> shift) % digit_values;
  };
  std::vector<std::array<std::size_t, digit_values>> places(parts.size());
  parallel_for(parts.size(), [&](std::size_t part) {
    for (const ChannelRun& run : parts[part]) ++places[part][digit(run)];
  });
  std::size_t total = 0;
  for (std::size_t value = 0; value < digit_values; ++value) {
    for (auto& place : places) total += std::exchange(place[value], total);
  }
  parallel_for(parts.size(), [&](std::size_t part) {
    for (const ChannelRun& run : parts[part]) sorted[places[part][digit(run)]++] = run;
  });
}

std::vector<Runs> in_parts(Runs runs) {
  const std::size_t size = std::max<std::size_t>(runs.size() / 64 + 1, 1 << 17);
  std::vector<Runs> parts;
  for (std::size_t first = 0; first < runs.size(); first += size) {
    parts.push_back(runs.subspan(first, std::min(size, runs.size() - first)));
  }
  return parts;
}

}  // namespace

Binning::Binning(const ImagingPlan& plan, int cells_per_pixel, int pixels_per_bin)
    : pixel_cells(cells_per_pixel),
      bin_pixels(pixels_per_bin),
      per_wavelength{plan.cells_per_v() / pixel_cells, plan.cells_per_u() / pixel_cells,
                     plan.planes.slabs_per_w},
      slabs(plan.planes.slabs) {
  // The dense core goes in the middle of a tile, and every pixel's number is positive.
  const double reach = std::max(plan.span_u(), plan.span_v()) / (2 * pixel_cells) + 1;
  origin_pixel = static_cast<int>(std::lround(reach / tile_pixels)) * tile_pixels + tile_pixels / 2;
  // A run numbers its tile in a byte for each axis.
  if (origin_pixel + reach >= 256 * tile_pixels) {
    throw UsageError(
        "the samples span more cells than this gridder can sort; use a smaller --padding, or "
        "--gridder cpu");
  }
  const double start = origin_pixel + plan.kernel.start(0) / pixel_cells;
  origin = {start, start, -plan.planes.min_w * plan.planes.slabs_per_w};
}

BulkVector<ChannelRun> sort_samples(const SampleSet& samples, const Binning& binning,
                                    const RunContext& context) {
  std::vector<std::vector<ChannelRun>> found(samples.size());
  std::vector<std::uint64_t> bits_set(samples.size());
  parallel_for(samples.size(), [&](std::size_t i) {
    context.check_stop();
    found[i] = find_runs(samples[i], static_cast<std::uint32_t>(i), binning);
    std::uint64_t bits = 0;
    for (const ChannelRun& run : found[i]) bits |= sort_key(run);
    bits_set[i] = bits;
  });
  std::uint64_t unsorted_bits = 1;
  std::size_t count = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    unsorted_bits |= bits_set[i];
    count += found[i].size();
  }

  // A radix sort from the lowest digit, which passes over the bits that no key uses.
  BulkVector<ChannelRun> sorted;
  BulkVector<ChannelRun> spare;
  std::vector<Runs> parts(found.begin(), found.end());
  while (unsorted_bits != 0) {
    context.check_stop();
    const int shift = std::countr_zero(unsorted_bits);
    unsorted_bits &= ~(std::uint64_t{digit_values - 1} << shift);
    spare.resize(count);
    distribute(parts, shift, spare);
    std::swap(sorted, spare);
    parts = in_parts(sorted);
    found.clear();
  }
  return sorted;
}

double estimate_runs(const SampleSet& samples, const Binning& binning) {
  // No whole number, so that the steps seldom keep to one baseline.
  constexpr double wanted_rows = 63.62;
  double rows = 0;
  for (const SampleChunk& chunk : samples) rows += static_cast<double>(chunk.rows());
  const double step = std::max(rows / wanted_rows, 1.0);
  double next = 0;
  std::size_t runs = 0;
  std::size_t live_rows = 0;
  for (const SampleChunk& chunk : samples) {
    for (; next < static_cast<double>(chunk.rows()); next += step) {
      const auto row = static_cast<std::size_t>(next);
      SampleChunk one;
      one.frequency_hz = chunk.frequency_hz;
      one.uvw_m = {chunk.uvw_m[row]};
      const float* weights = &chunk.weight[row * chunk.channels()];
      one.weight.assign(weights, weights + chunk.channels());
      const std::size_t found = find_runs(one, 0, binning).size();
      runs += found;
      live_rows += found > 0 ? 1 : 0;
    }
    next -= static_cast<double>(chunk.rows());
  }
  return live_rows == 0 ? rows : rows * static_cast<double>(runs) / static_cast<double>(live_rows);
}

}  // namespace uvsplat
