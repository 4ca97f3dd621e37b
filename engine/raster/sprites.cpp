#include "engine/raster/sprites.hpp"

#include <algorithm>

#include "engine/core/parallel.hpp"

namespace uvsplat::raster {
namespace {

constexpr std::uint32_t most_samples_per_sprite = 64;
constexpr std::uint32_t sprites_per_round = 32;

std::vector<Batch> cut_into_batches(std::span<const ChannelRun> runs, const SpriteLayout& layout,
                                    int most_samples) {
  std::vector<Batch> batches;
  for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
    const ChannelRun& head = runs[first];
    int samples = 0;
    while (end < runs.size() && runs[end].tile() == head.tile() &&
           samples + runs[end].count <= most_samples) {
      samples += runs[end++].count;
    }
    batches.push_back({head.tile(), layout.cell(head.tile_y * tile_pixels),
                       layout.cell(head.tile_x * tile_pixels), runs.subspan(first, end - first),
                       samples});
  }
  return batches;
}

void make_sprites(Batch& batch) {
  std::vector<Sprite> later;
  std::uint32_t next_sample = 0;
  for (auto run = batch.runs.begin(); run != batch.runs.end();) {
    const std::uint32_t address = run->address;
    std::uint32_t left = 0;
    for (; run != batch.runs.end() && run->address == address; ++run) left += run->count;
    for (std::uint32_t i = 0; left > 0; ++i) {
      const std::uint32_t count = std::min<std::uint32_t>(left, most_samples_per_sprite);
      const Sprite sprite{address, next_sample, count, i / sprites_per_round};
      (sprite.round == 0 ? batch.sprites : later).push_back(sprite);
      next_sample += count;
      left -= count;
    }
  }
  std::ranges::stable_sort(later, {}, &Sprite::round);
  batch.sprites.insert(batch.sprites.end(), later.begin(), later.end());
}

void make_groups(Batch& batch, const SpriteLayout& layout) {
  const int side = 2 * layout.sprite_pixels();
  for (int i = 0; i < static_cast<int>(batch.sprites.size()); ++i) {
    const Sprite& sprite = batch.sprites[i];
    const ChannelRun bin{sprite.address};  // In tile 0, so that its pixels count from the canvas.
    const int round = static_cast<int>(sprite.round);
    if (i == 0 || batch.groups.back().round != round || batch.groups.back().slab != bin.slab()) {
      const int first = static_cast<int>(sprite.first_sample);
      if (i > 0 && round == 0) batch.groups.back().samples.end = first;
      batch.groups.push_back({round, bin.slab(), {i, i}, {first, batch.samples}});
    }
    SpriteGroup& group = batch.groups.back();
    const int u = batch.first_u + 2 * bin.y();
    const int v = batch.first_v + 2 * bin.x();
    group.cells = hull(group.cells, {{u, u + side}, {v, v + side}});
    group.sprites.end = i + 1;
  }
}

}  // namespace

std::vector<Batch> make_batches(std::span<const ChannelRun> runs, const SpriteLayout& layout,
                                int most_samples) {
  std::vector<Batch> batches = cut_into_batches(runs, layout, most_samples);
  parallel_for(batches.size(), [&](std::size_t i) {
    make_sprites(batches[i]);
    make_groups(batches[i], layout);
  });
  return batches;
}

std::vector<CellBox> plane_footprints(std::span<const Batch> batches, const WPlanes& planes) {
  std::vector<CellBox> footprints(planes.count());
  for (const Batch& batch : batches) {
    for (const SpriteGroup& group : batch.groups) {
      for (int plane = group.slab; plane < group.slab + planes.touched; ++plane)
        footprints[plane] = hull(footprints[plane], group.cells);
    }
  }
  return footprints;
}

}  // namespace uvsplat::raster
