#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/voltages/formats.hpp"
#include "engine/voltages/vdif_header.hpp"

namespace uvsplat {
namespace {

struct FoundFrame {
  std::int64_t second_s;
  std::uint32_t frame;
  bool invalid;
  std::uint64_t offset;  ///< Of its samples.
};

/// The frames of each station and thread, in the order of those numbers.
using Threads = std::map<std::pair<int, int>, std::vector<FoundFrame>>;

VdifHeader first_header(const InputFile& file) {
  std::vector<std::byte> bytes(std::min<std::uint64_t>(file.size(), vdif_header_bytes));
  file.read(0, bytes);
  const auto header = parse_vdif_header(bytes);
  if (!header || header->shape.frame_bytes > file.size()) {
    reject_input(file.path(),
                 "it starts with neither a whole VDIF frame nor a DADA header; for the MWA's bare "
                 "samples, give --input-format mwa");
  }
  const int bits = header->shape.bits;
  if (bits > 8 || !std::has_single_bit(static_cast<unsigned>(bits))) {
    reject_input(file.path(), fmt::format("as VDIF its samples have {} bits; convert them to 1, 2, "
                                          "4 or 8 bits",
                                          bits));
  }
  return *header;
}

Threads find_frames(const InputFile& file, const VdifShape& shape, const RunContext& context) {
  Threads threads;
  std::vector<std::byte> bytes(shape.header_bytes());
  const std::uint64_t count = file.size() / shape.frame_bytes;
  for (std::uint64_t i = 0; i < count; ++i) {
    if (i % 16384 == 0)
      context.progress("finding frames", static_cast<double>(i) / static_cast<double>(count));
    file.read(i * shape.frame_bytes, bytes);
    const auto header = parse_vdif_header(bytes);
    if (!header || header->shape != shape) continue;
    threads[{header->station, header->thread}].push_back(
        {header->second_s(), header->frame, header->invalid, i * shape.frame_bytes + bytes.size()});
  }
  // One frame beside long threads has a damaged header, and must not shift the antennas.
  std::size_t longest = 0;
  for (const auto& [name, frames] : threads) longest = std::max(longest, frames.size());
  if (longest >= 16) std::erase_if(threads, [](const auto& one) { return one.second.size() == 1; });
  return threads;
}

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

/// Puts the frames in order of time, and sets the header's start, length and counts.
FrameTable order_frames(const InputFile& file, const Threads& threads, const VdifShape& shape,
                        RecordingHeader& header) {
  const std::int64_t per_second = frames_per_second(file, header, shape);
  const auto tick_of = [&](const FoundFrame& found) {
    return found.second_s * per_second + found.frame;
  };
  std::vector<std::int64_t> ticks;
  for (const auto& [name, frames] : threads) {
    for (const FoundFrame& found : frames)
      if (found.frame < per_second) ticks.push_back(tick_of(found));
  }
  std::ranges::sort(ticks);
  if (ticks.empty())
    reject_input(file.path(), "no frame's number fits a second; check --bandwidth");
  // A damaged time stamp must not stretch the recording to years.
  const std::int64_t middle = ticks[ticks.size() / 2];
  const auto reach = static_cast<std::int64_t>(16 * ticks.size() / threads.size() + 16);
  const std::int64_t first = *std::ranges::lower_bound(ticks, middle - reach);
  const std::int64_t count = *(std::ranges::upper_bound(ticks, middle + reach) - 1) - first + 1;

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

/// Noise in offset binary crowds the middle codes, and in two's complement the ends.
bool seems_signed(const InputFile& file, const VdifHeader& first) {
  if (first.shape.bits != 8 || first.invalid) return false;
  std::vector<std::byte> bytes(std::min<std::size_t>(first.shape.payload_bytes(), 4096));
  file.read(first.shape.header_bytes(), bytes);
  const auto at_ends = std::ranges::count_if(
      bytes, [](std::byte code) { return code < std::byte{64} || code >= std::byte{192}; });
  return std::ssize(bytes) >= 256 && 10 * at_ends > 8 * std::ssize(bytes);
}

}  // namespace

Recording open_vdif(InputFile file, const VoltageOptions& options, const RunContext& context) {
  const VdifHeader first = first_header(file);
  const VdifShape& shape = first.shape;
  const Threads threads = find_frames(file, shape, context);
  RecordingHeader header{.format = "VDIF",
                         .coding = {shape.bits, shape.complex, options.twos_complement},
                         .shape = deal_signals(file, static_cast<int>(threads.size()),
                                               static_cast<int>(shape.channels), options),
                         .cut_short = file.size() % shape.frame_bytes != 0};
  std::optional<double> bandwidth_hz;
  if (first.band_hz > 0) bandwidth_hz = first.band_hz * header.shape.bands;
  set_band(header, file, options, {}, bandwidth_hz);
  FrameTable table = order_frames(file, threads, shape, header);
  header.start = options.start.value_or(header.start);
  if (!options.twos_complement && seems_signed(file, first)) {
    context.warning(fmt::format(
        "{}: VDIF holds offset binary, but these samples look signed; if so, add --twos-complement",
        file.path().string()));
  }
  return {std::move(file), std::move(header), std::move(table)};
}

}  // namespace uvsplat
