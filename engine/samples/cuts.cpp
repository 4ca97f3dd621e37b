#include "engine/samples/cuts.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>

#include "engine/core/parallel.hpp"
#include "engine/samples/span_index.hpp"

namespace uvsplat {
namespace {

struct SampleAt {
  const SampleChunk& first;  ///< Of the first product, before this cut.
  std::size_t index;
  Uvw uvw;  ///< In wavelengths.

  std::size_t row() const { return index / first.channels(); }
};

/// Drops each kept sample for which unwanted(SampleAt) holds.
template <class Predicate>
ChunkStage dropping_stage(DropReason reason, Predicate unwanted) {
  return [=](std::span<SampleChunk> chunks, SampleCounts& counts) {
    const auto drop_from = [&](SampleChunk& chunk) {
      std::uint64_t dropped = 0;
      for_each_sample(chunk, [&](std::size_t index, const Uvw& uvw) {
        if (!unwanted(SampleAt{chunks.front(), index, uvw})) return;
        chunk.weight[index] = 0;
        chunk.value[index] = 0;
        ++dropped;
      });
      return dropped;
    };
    // The first comes last, since the others may be judged by it.
    parallel_for(chunks.size() - 1, [&](std::size_t i) { drop_from(chunks[i + 1]); });
    const std::uint64_t counted = drop_from(chunks.front());
    counts.kept -= counted;
    counts[reason] += counted;
  };
}

bool lies_in_region(const Exclusions& exclusions, const SampleAt& sample) {
  const auto [u, v, w] = sample.uvw;
  for (const Polygon& region : exclusions.uv) {
    if (region.contains({u, v}) || region.contains({-u, -v})) return true;
  }
  const SampleChunk& chunk = sample.first;
  if (!exclusions.amplitude.empty() && chunk.weight[sample.index] > 0) {
    const std::complex<double> value = chunk.value[sample.index];
    const Point place{std::sqrt(u * u + v * v), std::sqrt(std::norm(value))};
    for (const Polygon& region : exclusions.amplitude) {
      if (region.contains(place)) return true;
    }
  }
  return false;
}

ChunkStage span_stage(const Exclusions& exclusions) {
  const auto index = std::make_shared<const SpanIndex>(exclusions);
  if (index->empty()) return {};
  return [index](std::span<SampleChunk> chunks, SampleCounts& counts) {
    const SampleChunk& first = chunks.front();
    std::uint64_t dropped = 0;
    for (std::size_t row = 0; row < first.rows(); ++row) {
      const auto drop = [&](const BaselineSpan& span) {
        for (std::size_t channel = 0; channel < first.channels(); ++channel) {
          const double hz = first.frequency_hz[channel];
          if (hz < span.low_hz || hz > span.high_hz) continue;
          const std::size_t at = row * first.channels() + channel;
          dropped += first.weight[at] > 0 ? 1 : 0;
          for (SampleChunk& chunk : chunks) chunk.value[at] = chunk.weight[at] = 0;
        }
      };
      index->for_each_at(first.antenna1[row], first.antenna2[row], first.time_s[row], drop);
    }
    counts.kept -= dropped;
    counts[DropReason::excluded] += dropped;
  };
}

}  // namespace

ChunkStage uv_range_stage(const UvRange& range) {
  if (range == UvRange()) return {};
  return dropping_stage(DropReason::outside_uv_range, [range](const SampleAt& sample) {
    const Uvw& uvw = sample.uvw;
    const double squared = uvw.u * uvw.u + uvw.v * uvw.v;
    return squared < range.min * range.min || squared > range.max * range.max;
  });
}

ChunkStage baseline_length_stage(const UvRange& range_m) {
  if (range_m == UvRange()) return {};
  return dropping_stage(DropReason::outside_uv_range, [range_m](const SampleAt& sample) {
    const auto [u, v, w] = sample.first.uvw_m[sample.row()];
    const double squared = u * u + v * v + w * w;
    return squared < range_m.min * range_m.min || squared > range_m.max * range_m.max;
  });
}

ChunkStage antenna_stage(const std::vector<int>& excluded) {
  if (excluded.empty()) return {};
  return dropping_stage(DropReason::excluded, [excluded](const SampleAt& sample) {
    const std::size_t row = sample.row();
    return std::ranges::any_of(excluded, [&](int antenna) {
      return antenna == sample.first.antenna1[row] || antenna == sample.first.antenna2[row];
    });
  });
}

ChunkStage exclusion_stage(const Exclusions& exclusions) {
  if (exclusions.uv.empty() && exclusions.amplitude.empty()) return span_stage(exclusions);
  const Exclusions regions{exclusions.uv, exclusions.amplitude};
  return dropping_stage(
             DropReason::excluded,
             [regions](const SampleAt& sample) { return lies_in_region(regions, sample); })
      .then(span_stage(exclusions));
}

ChunkStage grid_stage(const ImageGeometry& geometry, const TangentOffset& offset) {
  const double limit = geometry.uv_limit();
  return dropping_stage(DropReason::beyond_grid, [limit, offset](const SampleAt& sample) {
    const Uvw seen = offset.is_zero() ? sample.uvw : offset.slanted(sample.uvw);
    return std::max(std::abs(seen.u), std::abs(seen.v)) >= limit;
  });
}

std::vector<int> antennas_in(std::span<const SampleChunk> samples) {
  std::set<int> antennas;
  for (const SampleChunk& chunk : samples) {
    antennas.insert(chunk.antenna1.begin(), chunk.antenna1.end());
    antennas.insert(chunk.antenna2.begin(), chunk.antenna2.end());
  }
  return {antennas.begin(), antennas.end()};
}

}  // namespace uvsplat
