#include "compute/methods/towers/tower_layout.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/core/parallel.hpp"

namespace uvsplat::cpu {
namespace {

/// The least and the greatest of some numbers.
struct Bounds {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();

  void include(double a, double b) {
    min = std::min(min, std::min(a, b));
    max = std::max(max, std::max(a, b));
  }
};

/// From the top: the tile along u, the tile along v, and the slab of w.
using BinKey = std::uint64_t;
constexpr int slab_bits = 40;
constexpr int tile_v_bits = 12;

/// What lies in one slab of one tile, or in several.
struct Bin {
  BinKey key = 0;
  std::size_t stretches = 0;
  std::size_t samples = 0;
  Bounds u, v, w;
  std::size_t first = 0;  ///< Among the sorted stretches.

  void include(const Bin& other) {
    stretches += other.stretches;
    samples += other.samples;
    u.include(other.u.min, other.u.max);
    v.include(other.v.min, other.v.max);
    w.include(other.w.min, other.w.max);
  }
};

/// One chunk's stretches and their bins, in the order in which they were met.
class ChunkBins {
 public:
  ChunkBins() = default;
  ChunkBins(const TowerPlan& plan, const SampleChunk& chunk, std::uint32_t number)
      : per_cell_(1.0 / plan.tile_cells), per_w_(1 / plan.slab_w()), slots_(256, unused) {
    const std::vector<double> scales = chunk.inverse_wavelengths();
    const std::vector<IndexRange> parts = ordered_parts(scales);
    found_.reserve(chunk.rows() * parts.size() * 5 / 4);
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      const HalfPlaneRow place(plan.grid, chunk.uvw_m[row]);
      const std::size_t start = row * scales.size();
      const float* weight = &chunk.weight[start];
      for (auto [first, end] : parts) {
        while (end > first && weight[end - 1] == 0) --end;
        while (true) {
          while (first < end && weight[first] == 0) ++first;
          if (first == end) break;
          const BinKey key = key_at(place, scales[first]);
          const int next = end_of_bin(place, scales.data(), {first, end}, key);
          int last = next - 1;
          while (weight[last] == 0) --last;
          add({number, static_cast<std::uint32_t>(last - first + 1),
               static_cast<std::uint32_t>(start + first)},
              key, place, scales[first], scales[last]);
          first = next;
        }
      }
    }
    slots_ = {};
  }

  /// Once each bin knows its `first`.
  void move_stretches(std::span<Stretch> sorted) {
    for (const auto& [stretch, bin] : found_) sorted[bins[bin].first++] = stretch;
    *this = {};
  }

  std::vector<Bin> bins;

 private:
  static constexpr std::uint32_t unused = std::numeric_limits<std::uint32_t>::max();

  /// Cuts the channels wherever their frequencies turn round, so that bisection works.
  static std::vector<IndexRange> ordered_parts(const std::vector<double>& scales) {
    std::vector<IndexRange> parts;
    for (int first = 0, end = 0; first < std::ssize(scales); first = end) {
      bool rose = false, fell = false;
      for (end = first + 1; end < std::ssize(scales) && end - first < max_stretch_samples; ++end) {
        rose |= scales[end] > scales[end - 1];
        fell |= scales[end] < scales[end - 1];
        if (rose && fell) break;
      }
      parts.push_back({first, end});
    }
    return parts;
  }

  /// The origin lies in the middle of a tile's edge and of a slab, which keeps the core whole.
  BinKey key_at(const HalfPlaneRow& place, double scale) const {
    constexpr double middle_tile = (1 << (tile_v_bits - 1)) + 0.5;
    constexpr double middle_slab = (BinKey{1} << (slab_bits - 1)) + 0.5;
    const auto whole = [](double number) { return static_cast<std::int64_t>(number); };
    const BinKey tile = whole(place.u * scale * per_cell_) << tile_v_bits |
                        whole(place.v * scale * per_cell_ + middle_tile);
    return tile << slab_bits | whole(place.w * scale * per_w_ + middle_slab);
  }

  int end_of_bin(const HalfPlaneRow& place, const double* scales, IndexRange channels,
                 BinKey key) const {
    if (channels.size() == 1 || key_at(place, scales[channels.end - 1]) == key) return channels.end;
    const double* end =
        std::partition_point(scales + channels.begin + 1, scales + channels.end - 1,
                             [&](double scale) { return key_at(place, scale) == key; });
    return static_cast<int>(end - scales);
  }

  /// Open addressing: this runs for every row, where std::unordered_map would be most of the time.
  std::uint32_t& slot_of(BinKey key) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = key * 0x9E3779B97F4A7C15 >> std::countl_zero(mask);
    while (slots_[at] != unused && bins[slots_[at]].key != key) at = (at + 1) & mask;
    return slots_[at];
  }

  void add(Stretch stretch, BinKey key, const HalfPlaneRow& place, double from, double to) {
    if (4 * bins.size() > slots_.size()) {
      slots_.assign(4 * slots_.size(), unused);
      for (std::uint32_t i = 0; i < bins.size(); ++i) slot_of(bins[i].key) = i;
    }
    std::uint32_t& slot = slot_of(key);
    if (slot == unused) {
      slot = static_cast<std::uint32_t>(bins.size());
      bins.push_back({key});
    }
    Bin& bin = bins[slot];
    ++bin.stretches;
    bin.samples += stretch.count;
    bin.u.include(place.u * from, place.u * to);
    bin.v.include(place.v * from, place.v * to);
    bin.w.include(place.w * from, place.w * to);
    found_.emplace_back(stretch, slot);
  }

  double per_cell_ = 0;
  double per_w_ = 0;
  std::vector<std::uint32_t> slots_;
  std::vector<std::pair<Stretch, std::uint32_t>> found_;
};

/// All the chunks' bins as one sorted list. Each chunk's own learn where their stretches go.
std::vector<Bin> merge_bins(std::vector<ChunkBins>& chunks) {
  std::vector<std::pair<BinKey, Bin*>> parts;
  for (ChunkBins& chunk : chunks) {
    for (Bin& bin : chunk.bins) parts.emplace_back(bin.key, &bin);
  }
  std::ranges::stable_sort(parts, {}, &std::pair<BinKey, Bin*>::first);
  std::vector<Bin> merged;
  std::size_t stretches = 0;
  for (const auto& [key, part] : parts) {
    if (merged.empty() || merged.back().key != key)
      merged.push_back({.key = key, .first = stretches});
    merged.back().include(*part);
    part->first = stretches;
    stretches += part->stretches;
  }
  return merged;
}

TowerShape shape_of(const TowerPlan& plan, const Bin& bin) {
  const Kernel& kernel = plan.grid.kernel;
  const auto cells = [&](const Bounds& places) -> IndexRange {
    // The vector code rounds a place in its own way.
    constexpr double slack = 1e-4;
    return {static_cast<int>(std::floor(kernel.start(places.min) - slack)),
            static_cast<int>(std::floor(kernel.start(places.max) + slack)) + kernel.support};
  };
  return plan.shape({cells(bin.u), cells(bin.v)}, bin.w.min, bin.w.max);
}

/// Cuts a crowded tower into several of the same shape, so that the core keeps every thread busy.
void add_towers(const TowerPlan& plan, const Bin& bin, std::span<const Stretch> all,
                std::vector<Tower>& towers) {
  const TowerShape shape = shape_of(plan, bin);
  const auto samples = static_cast<double>(bin.samples);
  const double max_cost = std::max(3e6, 12 * plan.cost_of(shape, 0));
  const auto parts = static_cast<std::size_t>(std::ceil(plan.cost_of(shape, samples) / max_cost));
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t first = bin.stretches * part / parts;
    const std::size_t end = bin.stretches * (part + 1) / parts;
    towers.push_back({shape, all.subspan(bin.first + first, end - first),
                      plan.cost_of(shape, samples / static_cast<double>(parts))});
  }
}

/// The cheapest way to join one tile's neighbouring slabs, by dynamic programming.
std::vector<Tower> towers_of_tile(const TowerPlan& plan, std::span<const Bin> slabs,
                                  std::span<const Stretch> all) {
  struct Way {
    double cost = std::numeric_limits<double>::infinity();
    std::size_t first_slab = 0;  ///< Of its last tower.
    Bin joined;
  };
  std::vector<Way> best(slabs.size() + 1);
  best[0].cost = 0;
  for (std::size_t end = 1; end <= slabs.size(); ++end) {
    Bin joined;
    for (std::size_t first = end; first-- > 0;) {
      joined.include(slabs[first]);
      joined.first = slabs[first].first;
      if (first + 1 < end && joined.w.max - joined.w.min > plan.max_range_w()) break;
      const double cost = best[first].cost +
                          plan.cost_of(shape_of(plan, joined), static_cast<double>(joined.samples));
      if (cost < best[end].cost) best[end] = {cost, first, joined};
    }
  }
  std::vector<Tower> towers;
  for (std::size_t end = slabs.size(); end > 0; end = best[end].first_slab)
    add_towers(plan, best[end].joined, all, towers);
  return towers;
}

}  // namespace

TowerLayout lay_out_towers(const TowerPlan& plan, const SampleSet& samples,
                           const RunContext& context) {
  std::vector<ChunkBins> chunks(samples.size());
  parallel_for(samples.size(), [&](std::size_t c) {
    context.check_stop();
    chunks[c] = ChunkBins(plan, samples[c], static_cast<std::uint32_t>(c));
  });
  const std::vector<Bin> bins = merge_bins(chunks);
  TowerLayout layout;
  if (bins.empty()) return layout;
  layout.stretches.resize(bins.back().first + bins.back().stretches);
  parallel_for(chunks.size(), [&](std::size_t c) { chunks[c].move_stretches(layout.stretches); });

  std::vector<std::span<const Bin>> tiles;
  for (std::size_t first = 0, end = 0; first < bins.size(); first = end) {
    while (end < bins.size() && bins[end].key >> slab_bits == bins[first].key >> slab_bits) ++end;
    tiles.push_back(std::span(bins).subspan(first, end - first));
  }
  std::vector<std::vector<Tower>> towers(tiles.size());
  parallel_for(tiles.size(), [&](std::size_t tile) {
    context.check_stop();
    towers[tile] = towers_of_tile(plan, tiles[tile], layout.stretches);
  });
  for (const std::vector<Tower>& own : towers)
    layout.towers.insert(layout.towers.end(), own.begin(), own.end());
  std::ranges::stable_sort(layout.towers, std::greater(), &Tower::cost);
  return layout;
}

double estimate_stretches(const TowerPlan& plan, const SampleSet& samples) {
  const ImagingPlan& grid = plan.grid;
  // A typical row reaches a third as far as the longest.
  const double bins_from_origin =
      ((grid.span_u() + grid.span_v()) / 2 / plan.tile_cells + grid.extent.max_w / plan.slab_w()) /
      3;
  double stretches = 0;
  for (const SampleChunk& chunk : samples) {
    const auto [lowest, highest] = std::ranges::minmax(chunk.frequency_hz);
    const auto channels = static_cast<double>(chunk.channels());
    const double a_row =
        std::ceil(channels / max_stretch_samples) + bins_from_origin * (1 - lowest / highest);
    stretches += static_cast<double>(chunk.rows()) * std::min(a_row, channels);
  }
  return stretches;
}

}  // namespace uvsplat::cpu
