#include "engine/raster/raster_gridder.hpp"

#include <algorithm>
#include <array>

#include "engine/gpu/device_grid.hpp"
#include "engine/raster/device_samples.hpp"
#include "engine/raster/lookup_tables.hpp"
#include "spirv/raster/degrid.comp.hpp"
#include "spirv/raster/resolve.comp.hpp"
#include "spirv/raster/splat.vert.hpp"
#include "spirv/raster/splat1.frag.hpp"
#include "spirv/raster/splat2.frag.hpp"
#include "spirv/raster/splat3.frag.hpp"
#include "spirv/raster/splat4.frag.hpp"

namespace uvsplat {
namespace {

using namespace raster;

constexpr std::size_t canvas_plane_bytes = std::size_t{32} * canvas_side * canvas_side;

/// A batch's groups that touch some planes, merged into one for each round.
std::vector<SpriteGroup> rounds_touching(const Batch& batch, IndexRange planes, int touched) {
  std::vector<SpriteGroup> rounds;
  for (const SpriteGroup& group : batch.groups) {
    if (overlap({group.slab, group.slab + touched}, planes).empty()) continue;
    if (rounds.empty() || rounds.back().round != group.round) rounds.push_back(group);
    SpriteGroup& round = rounds.back();
    round.sprites.end = group.sprites.end;
    round.cells = hull(round.cells, group.cells);
  }
  return rounds;
}

gpu::Rectangle pixels_of(const Batch& batch, const CellBox& cells) {
  return {(cells.v.begin - batch.first_v) / 2, (cells.u.begin - batch.first_u) / 2,
          cells.v.size() / 2, cells.u.size() / 2};
}

class RasterGridder final : public Gridder {
 public:
  RasterGridder(gpu::Device& device, const ImagingPlan& plan, const SampleSet& samples,
                const RunContext& context)
      : commands_(device.commands()),
        piece_samples_(device.has_window() && device.info().software ? 1 << 16 : 0),
        touched_(plan.planes.touched),
        layout_(plan, device.info()),
        tables_(device, plan, layout_),
        samples_(device, samples, plan, layout_, context),
        canvas_(device, {.kind = gpu::TextureKind::canvas,
                         .width = canvas_side,
                         .height = canvas_side,
                         .layers = 2 * layout_.planes_per_pass}),
        lost_digits_(device, canvas_plane_bytes * layout_.planes_per_pass),
        footprints_(plan.planes.count()) {
    for (const Batch& batch : samples_.batches()) {
      for (const SpriteGroup& group : batch.groups) {
        for (int plane = group.slab; plane < group.slab + touched_; ++plane) {
          footprints_[plane] = hull(footprints_[plane], group.cells);
        }
      }
    }
  }

  int planes_per_pass() const override { return layout_.planes_per_pass; }
  CellBox footprint(int plane) const override { return footprints_[plane]; }
  void reload() override { samples_.reload(); }
  void select(Visibilities which) override { samples_.select(which); }
  void clear_prediction() override { samples_.clear_prediction(); }
  std::vector<BulkVector<Complex>> prediction() override { return samples_.prediction(); }

  void grid(IndexRange planes, Grid& any_grid, const RunContext& context) override {
    const auto& grid = dynamic_cast<const gpu::DeviceGrid&>(any_grid);
    for (int plane = planes.begin; plane < planes.end; ++plane) {
      if (footprints_[plane].empty()) continue;
      commands_.fill(grid.rows(plane - planes.begin, footprints_[plane].u));
    }
    int compensated_tile = -1;
    for (std::size_t i = 0; i < samples_.batches().size(); ++i) {
      const Batch& batch = samples_.batches()[i];
      for (const SpriteGroup& round : rounds_touching(batch, planes, touched_)) {
        context.check_stop();
        if (round.round >= plain_rounds && compensated_tile != batch.tile) {
          compensated_tile = batch.tile;
          commands_.fill(lost_digits_.whole());
        }
        draw(i, round, planes);
        flush(batch, round.cells, planes, grid, compensated_tile == batch.tile);
      }
      commands_.submit();
    }
  }

  void degrid(IndexRange planes, const Grid& any_grid, const RunContext& context) override {
    const auto& grid = dynamic_cast<const gpu::DeviceGrid&>(any_grid);
    for (std::size_t i = 0; i < samples_.batches().size(); ++i) {
      context.check_stop();
      const Batch& batch = samples_.batches()[i];
      const std::vector<SpriteGroup> rounds = rounds_touching(batch, planes, touched_);
      if (rounds.empty()) continue;
      load_canvas(batch, rounds.front().cells, planes, grid);
      for (const SpriteGroup& group : batch.groups) {
        if (group.round == 0) gather(i, group, planes);
      }
      commands_.submit();
    }
  }

 private:
  /// So few flushes lose nothing worth compensating.
  static constexpr int plain_rounds = 8;

  void draw(std::size_t batch, const SpriteGroup& round, IndexRange planes) {
    const std::array fragment_shaders{embedded::raster_splat1_frag, embedded::raster_splat2_frag,
                                      embedded::raster_splat3_frag, embedded::raster_splat4_frag};
    const DeviceSamples::View view = samples_.view(batch);
    for (IndexRange piece{0, round.sprites.begin}; piece.end < round.sprites.end;) {
      piece = {piece.end, end_of_piece(samples_.batches()[batch], {piece.end, round.sprites.end})};
      commands_.draw(
          {.vertex = tables_.shader(embedded::raster_splat_vert),
           .fragment = tables_.shader(fragment_shaders.at(planes.size() - 1)),
           .target = &canvas_,
           .layers = 2 * planes.size(),
           .area = pixels_of(samples_.batches()[batch], round.cells),
           .clear = piece.begin == round.sprites.begin,
           .points = {view.sprites.buffer, view.sprites.offset + piece.begin * sizeof(Sprite),
                      piece.size() * sizeof(Sprite)}},
          {view.records, tables_.kernel(), tables_.planes()},
          glsl::SplatParameters{.first_plane = planes.begin});
      if (piece_samples_ > 0) commands_.submit();
    }
  }

  int end_of_piece(const Batch& batch, IndexRange sprites) const {
    if (piece_samples_ == 0) return sprites.end;
    int end = sprites.begin;
    for (int samples = 0; end < sprites.end && samples < piece_samples_; ++end)
      samples += static_cast<int>(batch.sprites[end].samples);
    return end;
  }

  void flush(const Batch& batch, const CellBox& drawn, IndexRange planes,
             const gpu::DeviceGrid& grid, bool compensated) {
    for (int slot = 0; slot < planes.size(); ++slot) {
      const CellBox cells = overlap(drawn, footprints_[planes.begin + slot]);
      if (cells.empty()) continue;
      // In halves, because a whole tile's rows of the largest grids overflow a binding.
      for (int u = cells.u.begin; u < cells.u.end; u += tile_pixels / 2) {
        const IndexRange rows{u, std::min(u + tile_pixels / 2, cells.u.end)};
        const gpu::Rectangle area = pixels_of(batch, {rows, cells.v});
        commands_.dispatch(
            {embedded::raster_resolve_comp, {canvas_side, compensated ? 1 : 0}},
            {&canvas_, grid.rows(slot, rows), lost_digits_.whole()},
            glsl::ResolveParameters{area.x, area.y, area.width, 2 * slot, grid.pitch() / 2,
                                    grid.column(cells.v.begin) / 2},
            {gpu::groups_for(area.width, glsl::raster_workgroup),
             static_cast<std::size_t>(rows.size())});
      }
    }
  }

  /// One slab at a time, so that every invocation loops alike: Mesa 22 miscompiles it otherwise.
  void gather(std::size_t batch, const SpriteGroup& slab, IndexRange planes) {
    const IndexRange touched = overlap({slab.slab, slab.slab + touched_}, planes);
    if (touched.empty()) return;
    const DeviceSamples::View view = samples_.view(batch);
    const int step = piece_samples_ > 0 ? piece_samples_ : slab.samples.size();
    for (int first = slab.samples.begin; first < slab.samples.end; first += step) {
      const IndexRange piece = overlap({first, first + step}, slab.samples);
      commands_.dispatch(
          tables_.shader(embedded::raster_degrid_comp),
          {view.records, tables_.kernel(), tables_.planes(), view.addresses, &canvas_,
           view.prediction.range},
          glsl::SplatParameters{planes.begin, piece.begin, piece.end, touched.begin - planes.begin,
                                touched.end - planes.begin},
          {gpu::groups_for(piece.size(), glsl::raster_workgroup)});
      if (piece_samples_ > 0) commands_.submit();
    }
  }

  void load_canvas(const Batch& batch, const CellBox& needed, IndexRange planes,
                   const gpu::DeviceGrid& grid) {
    for (int slot = 0; slot < planes.size(); ++slot) {
      const CellBox cells = overlap(needed, footprints_[planes.begin + slot]);
      if (cells.empty()) continue;
      for (int parity = 0; parity < 2; ++parity) {
        gpu::BufferRange source = grid.rows(slot, {cells.u.begin + parity, cells.u.end});
        source.offset += grid.column(cells.v.begin) * sizeof(Complex);
        // A texel is two cells and a layer takes every other row, so the pitch carries over.
        commands_.copy(source, grid.pitch(), canvas_, 2 * slot + parity, pixels_of(batch, cells));
      }
    }
  }

  gpu::Commands& commands_;
  /// Where a window's frames wait behind a slow device, work is submitted in pieces of about so many
  /// samples; otherwise 0. The order of the sums, and so the result, is the same.
  int piece_samples_;
  int touched_;
  SpriteLayout layout_;
  LookupTables tables_;
  DeviceSamples samples_;
  gpu::Texture canvas_;
  gpu::Buffer lost_digits_;
  std::vector<CellBox> footprints_;
};

}  // namespace

std::unique_ptr<Gridder> make_raster_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context) {
  return std::make_unique<RasterGridder>(device, plan, samples, context);
}

std::string raster_obstacle(const gpu::DeviceInfo& device) {
  if (!device.obstacle.empty()) return device.obstacle;
  if (!device.float_blending) return "it cannot blend into 32-bit float attachments";
  if (!device.fragment_quads) return "its fragment shaders lack quad operations";
  if (device.limits.point_size < 16) return "it cannot draw large points";
  return {};
}

double raster_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  const SpriteLayout layout(plan, device);
  const double side = layout.sprite_pixels();
  const double per_pass = layout.planes_per_pass;
  const double passes = plan.planes.passes_per_sample(layout.planes_per_pass);
  // A software rasterizer shades blocks of 4 × 2 pixels, and a GPU quads of 2 × 2.
  const double pixels = device.software ? (side + 3) * (side + 1) : (side + 1) * (side + 1);
  const double pixel_ns = (device.software ? 1.3 : 0.02) * (1 + per_pass / 8);
  const double short_runs = 1 + 1 / (1 + samples_per_pixel(plan) / 8);
  return static_cast<double>(plan.extent.count) * passes * pixels * pixel_ns * short_runs;
}

double raster_bytes(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  constexpr double sample_bytes = 48;
  const double plane_bytes =
      sizeof(Complex) * plan.span_u() * plan.span_v() + 2 * canvas_plane_bytes;
  return sample_bytes * static_cast<double>(plan.extent.count) +
         SpriteLayout(plan, device).planes_per_pass * plane_bytes;
}

}  // namespace uvsplat
