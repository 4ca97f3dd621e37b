#include "engine/raster/batches.hpp"

#include "engine/core/parallel.hpp"

namespace uvsplat::raster {
namespace {

std::vector<Batch> cut_into_batches(std::span<const ChannelRun> runs, const SpriteLayout& layout,
                                    int max_samples) {
  std::vector<Batch> batches;
  for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
    const ChannelRun& head = runs[first];
    int samples = 0;
    while (end < runs.size() && runs[end].tile() == head.tile() &&
           samples + runs[end].count <= max_samples) {
      samples += runs[end++].count;
    }
    batches.push_back({head.tile(), layout.cell(head.tile_y * tile_pixels),
                       layout.cell(head.tile_x * tile_pixels), runs.subspan(first, end - first),
                       samples});
  }
  return batches;
}

void split_by_slab(Batch& batch, const SpriteLayout& layout) {
  int next = 0;
  for (const ChannelRun& run : batch.runs) {
    if (batch.slabs.empty() || batch.slabs.back().slab != run.slab())
      batch.slabs.push_back({run.slab(), {next, next}});
    SlabPart& part = batch.slabs.back();
    part.samples.end = next += run.count;
    part.cells = hull(part.cells, batch.cells_at(run.address, layout));
  }
}

}  // namespace

CellBox Batch::cells_at(std::uint32_t address, const SpriteLayout& layout) const {
  const ChannelRun bin{address};  // In tile 0, so that its pixels count from the canvas.
  const int u = first_u + 2 * bin.y();
  const int v = first_v + 2 * bin.x();
  const int side = 2 * layout.sprite_pixels();
  return {{u, u + side}, {v, v + side}};
}

CellBox Batch::cells_in(IndexRange planes, int touched) const {
  CellBox cells;
  for (const SlabPart& part : slabs) {
    if (!overlap({part.slab, part.slab + touched}, planes).empty()) cells = hull(cells, part.cells);
  }
  return cells;
}

std::vector<Batch> make_batches(std::span<const ChannelRun> runs, const SpriteLayout& layout,
                                int max_samples) {
  std::vector<Batch> batches = cut_into_batches(runs, layout, max_samples);
  parallel_for(batches.size(), [&](std::size_t i) { split_by_slab(batches[i], layout); });
  return batches;
}

std::vector<CellBox> plane_footprints(std::span<const Batch> batches, const WPlanes& planes) {
  std::vector<CellBox> footprints(planes.count());
  for (const Batch& batch : batches) {
    for (const SlabPart& part : batch.slabs) {
      for (int plane = part.slab; plane < part.slab + planes.touched; ++plane)
        footprints[plane] = hull(footprints[plane], part.cells);
    }
  }
  return footprints;
}

}  // namespace uvsplat::raster
