#include "engine/raster/sorting/raw_page.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "engine/gpu/device.hpp"
#include "shaders/sorting/sorting.h"

namespace uvsplat::raster {
namespace {

using Bytes = std::span<const std::byte>;

constexpr std::size_t origin_words = 4;

/// One array's part for some rows.
template <class Array>
auto samples_of(Array& array, const SampleChunk& chunk, const RawPage::Rows& rows) {
  return std::span(array).subspan(rows.first * chunk.channels(), rows.count * chunk.channels());
}

/// A new buffer that holds the sources one after another.
gpu::Buffer upload_joined(gpu::Device& device, const std::vector<Bytes>& sources) {
  std::vector<std::size_t> starts{0};
  for (const Bytes source : sources) starts.push_back(starts.back() + source.size());
  gpu::Buffer buffer(device, starts.back());
  buffer.write_parts(buffer.bytes(), sizeof(float), [&](std::span<std::byte> part, std::size_t at) {
    for (auto i = std::ranges::upper_bound(starts, at) - starts.begin() - 1; !part.empty(); ++i) {
      const std::size_t bytes = std::min(part.size(), starts[i + 1] - at);
      std::memcpy(part.data(), sources[i].data() + (at - starts[i]), bytes);
      part = part.subspan(bytes);
      at += bytes;
    }
  });
  return buffer;
}

template <class... Numbers>
std::uint32_t* put(std::uint32_t* words, Numbers... numbers) {
  ((std::memcpy(words, &numbers, sizeof numbers), words = std::next(words, sizeof numbers / 4)),
   ...);
  return words;
}

/// Fills in each row's last word. Tracks go by baseline and time, and up and down the channels in
/// turn, so that they never jump.
void number_along_tracks(const SampleSet& samples, const RawPage& page, std::uint32_t* rows) {
  std::vector<std::tuple<std::uint64_t, double, std::uint32_t, std::uint32_t>> steps;
  for (const RawPage::Rows& span : page.spans) {
    const SampleChunk& chunk = samples[span.chunk];
    for (std::size_t row = span.first; row < span.first + span.count; ++row) {
      const auto baseline = static_cast<std::uint64_t>(chunk.antenna1[row]) << 32 |
                            static_cast<std::uint32_t>(chunk.antenna2[row]);
      steps.emplace_back(baseline, chunk.time_s[row], steps.size(), chunk.channels());
    }
  }
  std::ranges::sort(steps);
  std::uint32_t place = 0;
  std::uint32_t downwards = 0;
  for (const auto& [baseline, time_s, row, channels] : steps) {
    rows[(row + 1) * glsl::row_words - 1] = 2 * place + downwards;
    place += channels;
    downwards ^= 1;
  }
}

}  // namespace

std::size_t max_page_samples(const gpu::Device& device) {
  // Small in the strict profile, so that little data makes several pages.
  if (device.strict()) return 1 << 17;
  // Each sample has an invocation, and at worst a piece of its own.
  return std::min<std::size_t>(
      std::size_t{gpu::DeviceLimits().workgroup_count} * glsl::sorting_workgroup,
      device.limits().storage_buffer_bytes / sizeof(glsl::Piece) - 1);
}

std::vector<RawPage> cut_into_pages(const SampleSet& samples, const gpu::Device& device) {
  // The table is within the least binding, even if each row has a span and channels of its own.
  constexpr std::size_t max_words = gpu::DeviceLimits().storage_buffer_bytes / 4 - 64;
  const std::size_t max_samples = max_page_samples(device);
  std::vector<RawPage> pages;
  std::size_t words_left = 0;
  std::size_t samples_left = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const std::size_t channels = samples[i].channels();
    const std::size_t words = glsl::span_words + glsl::row_words + glsl::channel_words * channels;
    for (std::size_t row = 0; channels > 0 && row < samples[i].rows();) {
      if (channels > samples_left || words > words_left) {
        pages.emplace_back();
        samples_left = max_samples;
        words_left = max_words;
      }
      const std::size_t rows =
          std::min({samples[i].rows() - row, samples_left / channels, words_left / words});
      pages.back().spans.push_back({i, row, rows});
      pages.back().samples += rows * channels;
      samples_left -= rows * channels;
      words_left -= rows * words;
      row += rows;
    }
  }
  return pages;
}

gpu::Buffer upload_raw(gpu::Device& device, const SampleSet& samples, const RawPage& page) {
  std::vector<Bytes> sources(2 * page.spans.size());
  for (std::size_t i = 0; i < page.spans.size(); ++i) {
    const SampleChunk& chunk = samples[page.spans[i].chunk];
    sources[i] = std::as_bytes(samples_of(chunk.value, chunk, page.spans[i]));
    sources[page.spans.size() + i] = std::as_bytes(samples_of(chunk.weight, chunk, page.spans[i]));
  }
  return upload_joined(device, sources);
}

void download_raw(const gpu::Buffer& values, const SampleSet& samples, const RawPage& page,
                  ChunkValues& result) {
  values.read_parts(values.bytes(), values.bytes(), [&](Bytes whole, std::size_t /*offset*/) {
    const auto* next = reinterpret_cast<const Complex*>(whole.data());
    for (const RawPage::Rows& rows : page.spans) {
      const SampleChunk& chunk = samples[rows.chunk];
      Complex* target = samples_of(result[rows.chunk], chunk, rows).data();
      for (const float weight : samples_of(chunk.weight, chunk, rows)) {
        if (weight > 0) *target = *next;
        ++target;
        ++next;
      }
    }
  });
}

gpu::Buffer upload_rows(gpu::Device& device, const SampleSet& samples, const RawPage& page,
                        const RowTable& table) {
  const SpriteLayout& layout = table.layout;
  const std::size_t rows_at = glsl::span_words * page.spans.size() + origin_words;
  std::size_t channels_at = rows_at;
  std::size_t size = 0;
  for (const RawPage::Rows& span : page.spans) {
    channels_at += glsl::row_words * span.count;
    size += glsl::channel_words * samples[span.chunk].channels();
  }
  BulkVector<std::uint32_t> words(channels_at + size);
  std::uint32_t* spans = words.data();
  std::uint32_t* rows = put(&words[rows_at - origin_words], layout.origin.x, layout.origin.slab);
  std::uint32_t* channels = &words[channels_at];
  std::uint32_t sample = 0;
  for (const RawPage::Rows& span : page.spans) {
    const SampleChunk& chunk = samples[span.chunk];
    spans = put(spans, sample, static_cast<std::uint32_t>(chunk.channels()),
                static_cast<std::uint32_t>(rows - words.data()),
                static_cast<std::uint32_t>(channels - words.data()));
    sample += span.count * chunk.channels();
    for (const Uvw& baseline : std::span(chunk.uvw_m).subspan(span.first, span.count)) {
      const RowPlacer placer(layout, baseline);
      const Placement& slope = placer.slope();
      rows = put(rows, slope.x, slope.y, std::copysign(slope.slab, placer.sign()),
                 std::abs(baseline.w) * table.n_centre, 0U);
    }
    for (const double hz : chunk.frequency_hz) {
      channels = put(channels, hz / light_speed_m_s,
                     table.reference_hz > 0 ? taylor_weight(hz, table.reference_hz) : 0.0F);
    }
  }
  if (table.with_tracks) number_along_tracks(samples, page, &words[rows_at]);
  const glsl::TableHeader header{static_cast<std::uint32_t>(page.spans.size()), sample,
                                 layout.slabs, tile_count(layout), layout.bin_pixels};
  return upload_joined(device,
                       {std::as_bytes(std::span(&header, 1)), std::as_bytes(std::span(words))});
}

}  // namespace uvsplat::raster
