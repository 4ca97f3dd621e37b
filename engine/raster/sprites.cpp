#include "engine/raster/sprites.hpp"

#include <algorithm>
#include <limits>

#include "engine/core/parallel.hpp"

namespace uvsplat::raster {
namespace {

/// A device shades whole blocks of pixels, so a sprite that straddles blocks wastes fragments.
struct Shading {
  Shift block;
  double flush_cost;  ///< Of a pixel, in units of one sample in one fragment.
};
constexpr Shading software_shading{{4, 2}, 20};
constexpr Shading hardware_shading{{2, 2}, 50};

/// How far a sprite lies past a multiple of the period.
Shift remainder(const Sprite& sprite, Shift period) {
  const ChannelRun bin{sprite.address};
  return {bin.x() & (period.x - 1), bin.y() & (period.y - 1)};
}

/// By round, and within a round in the order of the samples.
std::vector<Sprite> cut_into_sprites(std::span<const ChannelRun> runs) {
  std::vector<Sprite> sprites;
  std::vector<Sprite> later;
  std::uint32_t next_sample = 0;
  for (auto run = runs.begin(); run != runs.end();) {
    const std::uint32_t address = run->address;
    std::uint32_t left = 0;
    for (; run != runs.end() && run->address == address; ++run) left += run->count;
    for (std::uint32_t i = 0; left > 0; ++i) {
      const std::uint32_t count = std::min<std::uint32_t>(left, max_samples_per_sprite);
      const Sprite sprite{address, next_sample, count, i / sprites_per_round};
      (sprite.round == 0 ? sprites : later).push_back(sprite);
      next_sample += count;
      left -= count;
    }
  }
  std::ranges::stable_sort(later, {}, &Sprite::round);
  sprites.insert(sprites.end(), later.begin(), later.end());
  return sprites;
}

/// Sprites that are shifted to multiples of a longer period cover fewer blocks, but each shift
/// needs a flush of its own. `samples` has the number at each place in a block.
Shift best_period(std::span<const double> samples, const CellBox& cells, int slabs, int touched,
                  const SpriteLayout& layout, const Shading& shading) {
  const Shift block = shading.block;
  // Every plane is flushed, but a sample is drawn on only some.
  const double flush =
      shading.flush_cost / 4 * cells.u.size() * cells.v.size() * (slabs - 1 + touched) / touched;
  const auto shaded = [&](int place, int period, int side) {
    const int end = place / period * period + layout.sprite_pixels();
    return (end + side - 1) / side * side;
  };
  Shift best;
  double min_cost = std::numeric_limits<double>::infinity();
  for (int y = 1; y <= block.y; y *= 2) {
    for (int x = 1; x <= block.x; x *= 2) {
      double cost = x * y * flush;
      for (int i = 0; i < block.x * block.y; ++i)
        cost += samples[i] * shaded(i % block.x, x, block.x) * shaded(i / block.x, y, block.y);
      if (cost < min_cost) best = {x, y};
      min_cost = std::min(min_cost, cost);
    }
  }
  return best;
}

class Grouper {
 public:
  Grouper(Batch& batch, const SpriteLayout& layout, int touched, const Shading& shading)
      : batch_(batch), layout_(layout), touched_(touched), shading_(shading) {}

  void add_round(std::span<const Sprite> round) {
    const Shift period = period_of(round);
    for (int y = 0; y < period.y; ++y) {
      for (int x = 0; x < period.x; ++x) {
        for (const Sprite& sprite : round) {
          if (remainder(sprite, period) == Shift{x, y}) add(sprite, {x, y});
        }
      }
    }
  }

 private:
  Shift period_of(std::span<const Sprite> round) const {
    const Shift block = shading_.block;
    std::vector<double> samples(static_cast<std::size_t>(block.x) * block.y);
    CellBox cells;
    for (const Sprite& sprite : round) {
      const Shift place = remainder(sprite, block);
      // A quad of fragments takes four samples at a time.
      samples[place.y * block.x + place.x] += sprite.samples + 2;
      cells = hull(cells, batch_.cells_at(sprite.address, layout_));
    }
    const int slabs =
        ChannelRun{round.back().address}.slab() - ChannelRun{round.front().address}.slab() + 1;
    return best_period(samples, cells, slabs, touched_, layout_, shading_);
  }

  void add(Sprite sprite, Shift shift) {
    const auto index = static_cast<int>(batch_.sprites.size());
    const auto round = static_cast<int>(sprite.round);
    const int slab = ChannelRun{sprite.address}.slab();
    std::vector<SpriteGroup>& groups = batch_.groups;
    if (groups.empty() || groups.back().round != round || groups.back().shift != shift ||
        groups.back().slab != slab) {
      groups.push_back({round, shift, slab, {index, index}});
    }
    groups.back().cells = hull(groups.back().cells, batch_.cells_at(sprite.address, layout_));
    groups.back().sprites.end = index + 1;
    sprite.address -= shift.y * tile_pixels + shift.x;
    batch_.sprites.push_back(sprite);
  }

  Batch& batch_;
  const SpriteLayout& layout_;
  int touched_;
  Shading shading_;
};

}  // namespace

void add_sprites(std::span<Batch> batches, const SpriteLayout& layout, int touched_planes,
                 const gpu::DeviceInfo& device) {
  parallel_for(batches.size(), [&](std::size_t i) {
    const std::vector<Sprite> sprites = cut_into_sprites(batches[i].runs);
    batches[i].sprites.reserve(sprites.size());
    Grouper grouper(batches[i], layout, touched_planes,
                    device.software ? software_shading : hardware_shading);
    for (std::span rest(sprites); !rest.empty();) {
      const auto end = std::ranges::upper_bound(rest, rest.front().round, {}, &Sprite::round);
      grouper.add_round({rest.begin(), end});
      rest = {end, rest.end()};
    }
  });
}

Shift gpu_period(const Batch& batch, const SpriteLayout& layout, int touched_planes) {
  CellBox cells;
  for (const SlabPart& part : batch.slabs) cells = hull(cells, part.cells);
  const std::vector evenly(4, batch.samples / 4.0);
  return best_period(evenly, cells, batch.slabs.back().slab - batch.slabs.front().slab + 1,
                     touched_planes, layout, hardware_shading);
}

std::vector<SpriteGroup> draws_touching(const Batch& batch, IndexRange planes, int touched) {
  std::vector<SpriteGroup> draws;
  for (const SpriteGroup& group : batch.groups) {
    if (overlap({group.slab, group.slab + touched}, planes).empty()) continue;
    if (draws.empty() || draws.back().round != group.round || draws.back().shift != group.shift)
      draws.push_back(group);
    draws.back().sprites.end = group.sprites.end;
    draws.back().cells = hull(draws.back().cells, group.cells);
  }
  return draws;
}

}  // namespace uvsplat::raster
