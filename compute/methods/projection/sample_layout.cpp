#include "compute/methods/projection/sample_layout.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat::projection {
namespace {

/// Four quadrants of so many fit the layers of any texture.
constexpr int max_set_planes = 64;
/// Within the strict profile's texel buffers, and the turns that Mesa 22 allows a loop.
constexpr int max_batch_samples = 60000;
/// Added to a cell, it makes tiles' numbers positive.
constexpr int cell_bias = 1 << 20;

/// Calls visit(index, row, uvw in wavelengths, pattern) for each kept sample.
template <class Visitor>
void for_each_kernel(const SampleChunk& chunk, const BeamPatterns* beams, Visitor&& visit) {
  const PatternMap map = beams ? beams->map(chunk) : PatternMap();
  for_each_sample(chunk, [&](std::size_t index, const Uvw& uvw) {
    const std::size_t row = index / chunk.channels();
    visit(index, row, uvw, beams ? map.of_row[row] + map.of_channel[index % chunk.channels()] : 0);
  });
}

/// Only the slabs that hold a sample get kernels. Returns the set of each pattern's slabs.
std::vector<int> choose_sets(const ProjectionPlan& plan, const SampleSet& samples,
                             const BeamPatterns* beams, std::vector<KernelSet>& sets) {
  const int patterns = beams ? beams->count() : 1;
  const auto slabs = static_cast<std::size_t>(plan.slabs);
  std::vector<int> set_of(patterns * slabs, -1);
  for (const SampleChunk& chunk : samples) {
    for_each_kernel(chunk, beams, [&](std::size_t, std::size_t, const Uvw& uvw, int pattern) {
      set_of[pattern * slabs + plan.slab_of(std::abs(uvw.w))] = 0;
    });
  }
  for (int pattern = 0; pattern < patterns; ++pattern) {
    const double reach = beams ? beams->reach_wavelengths(pattern) : 0;
    for (int slab = 0; slab < plan.slabs; ++slab) {
      if (set_of[pattern * slabs + slab] < 0) continue;
      const KernelSet own{pattern, {slab, slab + plan.planes_per_slab()}, plan.width(slab, reach)};
      KernelSet joined = sets.empty() ? KernelSet() : sets.back();
      const bool adjoins =
          joined.pattern == pattern && joined.width == own.width && joined.planes.end >= slab;
      joined.planes.end = own.planes.end;
      if (adjoins && joined.planes.size() <= max_set_planes &&
          plan.bytes(joined) <= plan.max_set_bytes) {
        sets.back() = joined;
      } else {
        sets.push_back(own);
      }
      set_of[pattern * slabs + slab] = static_cast<int>(sets.size()) - 1;
    }
  }
  return set_of;
}

struct Item {
  std::uint64_t group;  ///< From the top: slab of w-stacking, and set.
  std::uint64_t rank;   ///< From the top: the tile along u and v, and the place in the order.
  Place place;
  Origin origin;

  int tile_u() const { return static_cast<int>(rank >> 48); }
  int tile_v() const { return static_cast<int>(rank >> 32 & 0xffff); }
};

class Placer {
 public:
  Placer(const ProjectionPlan& plan, const Dealing& dealing)
      : plan_(plan), dealing_(dealing), bias_(cell_bias + dealing.tile_cells / 2) {}

  int first_cell(int tile) const { return tile * dealing_.tile_cells - bias_; }

  Item operator()(const Uvw& uvw, const KernelSet& set, int set_index,
                  std::uint32_t baseline) const {
    const WPlanes& stack = plan_.grid.planes;
    const double sign = uvw.w < 0 ? -1 : 1;
    const double w = std::abs(uvw.w);
    const auto [tile_u, u] = along(sign * uvw.u * plan_.grid.cells_per_u(), set.width);
    const auto [tile_v, v] = along(sign * uvw.v * plan_.grid.cells_per_v(), set.width);
    const double plane = std::min<double>(plan_.plane_place(w), set.planes.end - 1);
    const double stacked = std::max((w - stack.min_w) * stack.slabs_per_w, 0.0);
    const int slab = std::min(static_cast<int>(stacked), stack.slabs - 1);
    std::uint32_t order = dealing_.order == SampleOrder::by_baseline ? baseline : 0;
    if (dealing_.order == SampleOrder::by_bin)
      order = cell_of(u) / glsl::bin_cells << 16 | cell_of(v) / glsl::bin_cells;
    return {static_cast<std::uint64_t>(slab) << 32 | static_cast<std::uint64_t>(set_index),
            tile_u << 48 | tile_v << 32 | order,
            {v, u,
             static_cast<float>(std::copysign(plane - set.planes.begin,
                                              plan_.step_w > 0 ? w - plan_.centre_w : 1)),
             static_cast<float>(std::min(stacked - slab, 1.0))},
            {.turn = phasor(-w * stack.n_centre), .conjugated = sign < 0}};
  }

 private:
  std::pair<std::uint64_t, std::uint32_t> along(double position, int width) const {
    const int entries = plan_.grid.oversampling;
    if (!plan_.interpolates()) position = std::round(position * entries) / entries;
    constexpr int bits = glsl::cell_fraction_bits;
    const auto start =
        static_cast<std::uint64_t>((position - 0.5 * width + 1 + bias_) * (1 << bits));
    const std::uint64_t tile = static_cast<std::uint64_t>(dealing_.tile_cells) << bits;
    return {start / tile, static_cast<std::uint32_t>(start % tile)};
  }

  const ProjectionPlan& plan_;
  Dealing dealing_;
  int bias_;  ///< The dense core goes in the middle of a tile.
};

/// A float sum loses digits as it grows, so a batch ends before any bin holds too many samples.
std::vector<Batch> cut_into_batches(std::span<const Item> items, std::span<const KernelSet> sets,
                                    const Placer& placer, const Dealing& dealing, int max_in_bin) {
  struct Tally {
    std::size_t batch = 0;
    int samples = 0;
  };
  const auto bins = static_cast<std::size_t>(dealing.tile_cells / glsl::bin_cells);
  std::vector<Tally> tallies(bins * bins);
  std::vector<Batch> batches;
  bool full = true;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    if (full || item.group != items[i - 1].group || item.rank >> 32 != items[i - 1].rank >> 32) {
      batches.push_back({static_cast<int>(item.group & 0xffffffff),
                         static_cast<int>(item.group >> 32), placer.first_cell(item.tile_u()),
                         placer.first_cell(item.tile_v()), i});
    }
    Batch& batch = batches.back();
    const int width = sets[batch.set].width;
    const int u = cell_of(item.place.u);
    const int v = cell_of(item.place.v);
    batch.cells = hull(batch.cells, {{batch.tile_u + u, batch.tile_u + u + width},
                                     {batch.tile_v + v, batch.tile_v + v + width}});
    Tally& tally = tallies[u / glsl::bin_cells * bins + v / glsl::bin_cells];
    tally = {batches.size(), tally.batch == batches.size() ? tally.samples + 1 : 1};
    ++batch.count;
    full = tally.samples == max_in_bin || batch.count == max_batch_samples ||
           1.0 * batch.count * width * width >= dealing.max_taps;
  }
  return batches;
}

/// Parts are sorted side by side and then merged. Ties stay in the input's order.
void sort_items(std::span<Item> items, const RunContext& context) {
  const auto before = [](const Item& a, const Item& b) {
    return std::tie(a.group, a.rank) < std::tie(b.group, b.rank);
  };
  std::size_t part = std::max<std::size_t>(items.size() / 16 + 1, 1 << 14);
  parallel_blocks(items.size(), part, [&](std::size_t first, std::size_t end) {
    context.check_stop();
    std::stable_sort(items.data() + first, items.data() + end, before);
  });
  for (; part < items.size(); part *= 2) {
    parallel_blocks(items.size(), 2 * part, [&](std::size_t first, std::size_t end) {
      context.check_stop();
      std::inplace_merge(items.data() + first, items.data() + std::min(first + part, end),
                         items.data() + end, before);
    });
  }
}

}  // namespace

SampleLayout::SampleLayout(const ProjectionPlan& plan, const SampleSet& samples,
                           const BeamPatterns* beams, const Dealing& dealing,
                           const RunContext& context) {
  const std::vector<int> set_of = choose_sets(plan, samples, beams, sets);
  std::vector<std::size_t> starts{0};
  for (const SampleChunk& chunk : samples) {
    starts.push_back(starts.back() +
                     std::ranges::count_if(chunk.weight, [](float weight) { return weight > 0; }));
  }
  const Placer placer(plan, dealing);
  BulkVector<Item> items(starts.back());
  parallel_for(samples.size(), [&](std::size_t i) {
    context.check_stop();
    const SampleChunk& chunk = samples[i];
    Item* item = items.data() + starts[i];
    for_each_kernel(chunk, beams,
                    [&](std::size_t index, std::size_t row, const Uvw& uvw, int pattern) {
                      const int set = set_of[static_cast<std::size_t>(pattern) * plan.slabs +
                                             plan.slab_of(std::abs(uvw.w))];
                      const auto baseline = static_cast<std::uint32_t>(chunk.antenna1[row]) << 16 ^
                                            static_cast<std::uint32_t>(chunk.antenna2[row]);
                      *item = placer(uvw, sets[set], set, baseline);
                      item->origin.chunk = static_cast<std::uint32_t>(i);
                      (item++)->origin.index = static_cast<std::uint32_t>(index);
                    });
  });
  sort_items(items, context);
  batches = cut_into_batches(items, sets, placer, dealing, max_additions(plan.grid.epsilon));
  places.resize(items.size());
  origins.resize(items.size());
  std::ranges::transform(items, places.begin(), &Item::place);
  std::ranges::transform(items, origins.begin(), &Item::origin);
}

}  // namespace uvsplat::projection
