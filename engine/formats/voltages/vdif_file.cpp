#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/voltages/formats.hpp"
#include "engine/formats/voltages/vdif_frames.hpp"

namespace uvsplat {
namespace {

SignalShape deal_signals(const InputFile& file, int threads, int channels,
                         const VoltageOptions& options) {
  const int by_antennas = threads / std::max(options.antennas_per_file, 1);
  const int pols = options.pols.value_or(threads % 2 == 0 && by_antennas != 1 ? 2 : 1);
  const int bands = threads % pols == 0 ? channels : std::max(channels / pols, 1);
  return shape_of(file, std::int64_t{threads} * channels,
                  {.pols = pols, .bands = bands, .order = "apf"}, options);
}

std::int64_t frames_per_second(const InputFile& file, const RecordingHeader& header,
                               const VdifShape& shape) {
  const double frames = header.sample_rate_hz() / static_cast<double>(shape.samples());
  if (frames < 1 || frames > 0x1p24 || std::abs(frames - std::round(frames)) > 1e-9 * frames) {
    throw UsageError(fmt::format(
        "{}: {} bands of {} make {:g} frames a second, and VDIF has a whole number; check "
        "--bandwidth, which is that of all the bands",
        file.path().string(), header.shape.bands, format_frequency(header.band_hz()), frames));
  }
  return std::llround(frames);
}

/// The first tick and the count. A damaged time stamp must not stretch the recording to years, so
/// a frame that is far from the rest counts only in a run, as of another scan.
std::pair<std::int64_t, std::int64_t> span_of(const InputFile& file,
                                              std::vector<std::int64_t> ticks,
                                              std::size_t threads) {
  constexpr int min_run = 8;
  constexpr std::size_t max_gap_frames = std::size_t{1} << 24;
  std::ranges::sort(ticks);
  const std::int64_t middle = ticks[ticks.size() / 2];
  const auto reach = static_cast<std::int64_t>(16 * ticks.size() / threads + 16);
  std::int64_t first = *std::ranges::lower_bound(ticks, middle - reach);
  std::int64_t last = *(std::ranges::upper_bound(ticks, middle + reach) - 1);
  ticks.erase(std::ranges::unique(ticks).begin(), ticks.end());
  for (std::size_t end = min_run; end <= ticks.size(); ++end) {
    if (ticks[end - 1] - ticks[end - min_run] > 2 * std::int64_t{min_run}) continue;
    first = std::min(first, ticks[end - min_run]);
    last = std::max(last, ticks[end - 1]);
  }
  if (last - first > 2 * reach + static_cast<std::int64_t>(max_gap_frames / threads)) {
    reject_input(file.path(), fmt::format("its scans span {} frames, mostly of gaps; split it "
                                          "into a file for each scan",
                                          last - first + 1));
  }
  return {first, last - first + 1};
}

/// Puts the frames in order of time, and sets the header's start, length and counts.
FrameTable order_frames(const InputFile& file, const VdifThreads& threads, const VdifShape& shape,
                        RecordingHeader& header) {
  const std::int64_t per_second = frames_per_second(file, header, shape);
  const auto tick_of = [&](const FoundFrame& found) {
    return found.second_s * per_second + found.frame;
  };
  std::vector<std::int64_t> ticks;
  std::size_t too_high = 0;
  for (const auto& [name, frames] : threads) {
    for (const FoundFrame& found : frames) {
      if (found.frame < per_second) ticks.push_back(tick_of(found));
      if (found.frame >= per_second && !found.invalid) ++too_high;
    }
  }
  if (ticks.empty() || too_high > 1 + ticks.size() / 16) {
    reject_input(file.path(),
                 fmt::format("{} frames have numbers beyond the {} that fit a second; check "
                             "--bandwidth, which is that of all the bands",
                             too_high, per_second));
  }
  const auto [first, count] = span_of(file, std::move(ticks), threads.size());

  FrameTable table{.frame_samples = shape.samples(), .frame_bytes = shape.payload_bytes()};
  FrameCounts& counts = header.frames;
  std::uint64_t repeats = 0;
  for (const auto& [name, frames] : threads) {
    std::vector<std::uint64_t>& offsets = table.offsets.emplace_back(count);
    for (const FoundFrame& found : frames) {
      const std::int64_t place = tick_of(found) - first;
      if (found.invalid || found.frame >= per_second || place < 0 || place >= count) continue;
      ++(offsets[place] == 0 ? counts.good : repeats);
      if (offsets[place] == 0) offsets[place] = found.offset;
    }
  }
  if (counts.good == 0)
    reject_input(file.path(), "every frame is marked invalid; use another file");
  counts.invalid = file.size() / shape.frame_bytes - counts.good;
  const std::uint64_t gaps = threads.size() * count - counts.good;
  counts.missing = gaps - std::min(gaps, counts.invalid - repeats);
  header.start = {first / per_second,
                  static_cast<double>(first % per_second) / static_cast<double>(per_second)};
  header.samples = count * shape.samples();
  return table;
}

/// For each thread, by most of its valid frames.
std::vector<bool> find_lower_sidebands(const VdifThreads& threads, bool otherwise) {
  std::vector<bool> lower;
  for (const auto& [name, frames] : threads) {
    std::int64_t votes = 0;
    for (const FoundFrame& found : frames) {
      if (!found.invalid) votes += found.lower_sideband ? 1 : -1;
    }
    lower.push_back(votes == 0 ? otherwise : votes > 0);
  }
  return lower;
}

/// Noise in offset binary crowds the middle codes, and in two's complement the ends.
bool seems_signed(const InputFile& file, const VdifHeader& first, std::uint64_t offset) {
  if (first.shape.bits != 8 || first.invalid) return false;
  std::vector<std::byte> bytes(std::min<std::size_t>(first.shape.payload_bytes(), 4096));
  file.read(offset + first.shape.header_bytes(), bytes);
  const auto at_ends = std::ranges::count_if(
      bytes, [](std::byte code) { return code < std::byte{64} || code >= std::byte{192}; });
  return std::ssize(bytes) >= 256 && 10 * at_ends > 8 * std::ssize(bytes);
}

}  // namespace

Recording open_vdif(InputFile file, const VoltageOptions& options, const RunContext& context) {
  const auto [first, offset] = first_vdif_header(file);
  const VdifShape& shape = first.shape;
  const VdifThreads threads = find_vdif_frames(file, shape, context);
  RecordingHeader header{.format = "VDIF",
                         .coding = {shape.bits, shape.complex, options.twos_complement},
                         .shape = deal_signals(file, static_cast<int>(threads.size()),
                                               static_cast<int>(shape.channels), options),
                         .cut_short = file.size() % shape.frame_bytes != 0};
  std::optional<double> bandwidth_hz;
  const std::vector<bool> lower = find_lower_sidebands(threads, first.lower_sideband);
  const auto lower_threads = std::ranges::count(lower, true);
  const bool all_lower = lower_threads == std::ssize(lower);
  if (first.band_hz > 0) bandwidth_hz = (all_lower ? -1 : 1) * first.band_hz * header.shape.bands;
  set_band(header, file, options, {}, bandwidth_hz);
  FrameTable table = order_frames(file, threads, shape, header);
  header.start = options.start.value_or(header.start);
  if (lower_threads > 0 && !all_lower) table.lower_sidebands = lower;
  if (all_lower && header.bandwidth_hz > 0) {
    context.warning(fmt::format(
        "{}: its frames are marked as a lower sideband, but a positive --bandwidth takes them as "
        "an upper one; if they are right, make it negative or leave it out",
        file.path().string()));
  }
  if (!options.twos_complement && seems_signed(file, first, offset)) {
    context.warning(fmt::format(
        "{}: VDIF holds offset binary, but these samples look signed; if so, add --twos-complement",
        file.path().string()));
  }
  return {std::move(file), std::move(header), std::move(table)};
}

}  // namespace uvsplat
