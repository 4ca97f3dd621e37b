#include "engine/raster/canvas_gridder.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/gpu/device.hpp"
#include "spirv/raster.hpp"

namespace uvsplat::raster {

gpu::Rectangle pixels_of(const Batch& batch, const CellBox& cells, Shift shift) {
  return {(cells.v.begin - batch.first_v) / 2 - shift.x,
          (cells.u.begin - batch.first_u) / 2 - shift.y, cells.v.size() / 2, cells.u.size() / 2};
}

CanvasGridder::CanvasGridder(gpu::Device& device, const ImagingPlan& plan, ProductSets products,
                             const SpriteLayout& layout, gpu::TextureKind kind)
    : device_(device),
      commands_(device.commands()),
      piece_samples_(device.has_window() && device.info().software ? 1 << 16 : 0),
      touched_(plan.planes.touched),
      layout_(layout),
      tables_(device, plan, layout_),
      samples_(device, products, plan, layout_),
      canvas_kind_(kind) {}

const gpu::Texture& CanvasGridder::canvas() {
  if (!canvas_) {
    canvas_ = std::make_unique<gpu::Texture>(
        device_, gpu::TextureShape{.kind = canvas_kind_,
                                   .width = canvas_side,
                                   .height = canvas_side,
                                   .layers = 2 * layout_.planes_per_pass});
  }
  return *canvas_;
}

void CanvasGridder::free_scratch() {
  canvas_.reset();
  lost_digits_ = {};
  samples_.free_scratch();
}

void CanvasGridder::grid(IndexRange planes, Grid& any_grid, const RunContext& context) {
  const auto& grid = dynamic_cast<const gpu::DeviceGrid&>(any_grid);
  if (!lost_digits_)
    lost_digits_ = gpu::Buffer(device_, canvas_plane_bytes * layout_.planes_per_pass);
  for (int slot = 0; slot < products_.size() * planes.size(); ++slot) {
    const CellBox& cells = samples_.footprint(planes.begin + slot % planes.size());
    if (!cells.empty()) commands_.fill(grid.rows(slot, cells.u));
  }
  const std::vector<Batch>& batches = samples_.batches();
  std::vector<std::size_t> by_tile(batches.size());
  std::iota(by_tile.begin(), by_tile.end(), 0);
  std::ranges::stable_sort(by_tile, {}, [&](std::size_t i) { return batches[i].tile; });
  int compensated_tile = -1;
  int tile = -1;
  int earlier_batches = 0;
  for (const std::size_t i : by_tile) {
    const Batch& batch = batches[i];
    earlier_batches = std::exchange(tile, batch.tile) == batch.tile ? earlier_batches + 1 : 0;
    context.check_stop();
    spread(i, planes, [&](const Spread& round) {
      if (earlier_batches + round.round >= plain_rounds && compensated_tile != tile) {
        compensated_tile = tile;
        commands_.fill(lost_digits_.whole());
      }
      add_to_grid(batch, round, planes, grid, compensated_tile == tile);
      // Only now, so that a stop leaves nothing on the canvas.
      context.check_stop();
    });
    commands_.submit();
  }
}

void CanvasGridder::degrid(IndexRange planes, const Grid& any_grid, const RunContext& context) {
  const auto& grid = dynamic_cast<const gpu::DeviceGrid&>(any_grid);
  for (std::size_t i = 0; i < samples_.batches().size(); ++i) {
    context.check_stop();
    const Batch& batch = samples_.batches()[i];
    const CellBox needed = batch.cells_in(planes, touched_);
    if (needed.empty()) continue;
    load_canvas(batch, needed, planes, grid);
    for (const SlabPart& slab : batch.slabs) predict(i, slab, planes);
    commands_.submit();
  }
}

void CanvasGridder::add_to_grid(const Batch& batch, const Spread& spread, IndexRange planes,
                                const gpu::DeviceGrid& grid, bool compensated) {
  // A whole tile's rows of a large grid overflow a binding. They go in pairs.
  const auto band = static_cast<int>(std::min<std::size_t>(
      device_.limits().storage_buffer_bytes / (sizeof(Complex) * grid.pitch()) / 2 * 2,
      tile_pixels / 2));
  for (int slot = 0; slot < products_.size() * planes.size(); ++slot) {
    const CellBox cells =
        overlap(spread.cells, samples_.footprint(planes.begin + slot % planes.size()));
    if (cells.empty()) continue;
    for (int u = cells.u.begin; u < cells.u.end; u += band) {
      const IndexRange rows{u, std::min(u + band, cells.u.end)};
      const gpu::Rectangle area = pixels_of(batch, {rows, cells.v});
      commands_.dispatch(
          {spread.resolver, {canvas_side, compensated ? 1 : 0}},
          {spread.canvas, grid.rows(slot, rows), lost_digits_.whole()},
          glsl::ResolveParameters{area.x, area.y, area.width, 2 * slot, grid.pitch() / 2,
                                  grid.column(cells.v.begin) / 2, spread.shift.x, spread.shift.y},
          {gpu::groups_for(area.width, glsl::raster_workgroup),
           static_cast<std::size_t>(rows.size())});
    }
  }
}

/// One slab at a time, so that every invocation loops alike: Mesa 22 miscompiles it otherwise.
void CanvasGridder::predict(std::size_t batch, const SlabPart& slab, IndexRange planes) {
  const IndexRange touched = overlap({slab.slab, slab.slab + touched_}, planes);
  if (touched.empty()) return;
  const DeviceSamples::View view = samples_.view(batch);
  const int step = piece_samples_ > 0 ? piece_samples_ : slab.samples.size();
  for (int first = slab.samples.begin; first < slab.samples.end; first += step) {
    const IndexRange piece = overlap({first, first + step}, slab.samples);
    commands_.dispatch(
        tables_.shader(embedded::raster_degrid_comp),
        {view.records, tables_.kernel(), tables_.planes(), view.addresses, &canvas(),
         samples_.predicted(batch, products_.begin)},
        glsl::SplatParameters{planes.begin, piece.begin, piece.end, touched.begin - planes.begin,
                              touched.end - planes.begin},
        {gpu::groups_for(piece.size(), glsl::raster_workgroup)});
    if (piece_samples_ > 0) commands_.submit();
  }
}

void CanvasGridder::load_canvas(const Batch& batch, const CellBox& needed, IndexRange planes,
                                const gpu::DeviceGrid& grid) {
  for (int slot = 0; slot < planes.size(); ++slot) {
    const CellBox cells = overlap(needed, samples_.footprint(planes.begin + slot));
    if (cells.empty()) continue;
    for (int parity = 0; parity < 2; ++parity) {
      gpu::BufferRange source = grid.rows(slot, {cells.u.begin + parity, cells.u.end});
      source.offset += grid.column(cells.v.begin) * sizeof(Complex);
      // A texel is two cells and a layer takes every other row, so the pitch carries over.
      commands_.copy(source, grid.pitch(), canvas(), 2 * slot + parity, pixels_of(batch, cells));
    }
  }
}

}  // namespace uvsplat::raster
