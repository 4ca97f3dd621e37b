#include <algorithm>
#include <array>
#include <optional>

#include "compute/methods/projection/convolvers.hpp"
#include "compute/methods/projection/device_table.hpp"
#include "engine/gpu/device_grid.hpp"
#include "spirv/projection.hpp"

namespace uvsplat::projection {
namespace {

constexpr int tile_cells = 1024;
static_assert(PassValues::alignment * sizeof(Complex) % gpu::binding_alignment == 0);
/// Mesa 22 ends an invocation's loops after 65,535 turns.
constexpr int max_degrid_taps = 1 << 15;

std::size_t groups_of(int invocations) {
  return gpu::groups_for(invocations, glsl::projection_workgroup);
}

class DeviceConvolver final : public Convolver {
 public:
  DeviceConvolver(gpu::Device& device, ProjectionPlan plan, Strategy strategy)
      : device_(device),
        commands_(device.commands()),
        plan_(std::move(plan)),
        strategy_(strategy),
        canvas_side_(tile_cells + plan_.widest),
        maker_(device, plan_),
        no_volume_(device, {.kind = gpu::TextureKind::volume}),
        no_layers_(device, {.kind = gpu::TextureKind::layers}) {}

  Dealing dealing() const override {
    // Sorted samples would fight over the same cells in a plain scatter.
    constexpr std::array orders{SampleOrder::by_bin, SampleOrder::observed,
                                SampleOrder::by_baseline, SampleOrder::by_bin};
    return {tile_cells, orders.at(static_cast<int>(strategy_)), 1 << 26};
  }

  void take_places(std::span<const Place> places) override {
    places_ = gpu::upload(device_, places);
  }

  std::unique_ptr<KernelTable> make_table(const KernelSet& set, std::span<const ScreenPoint> screen,
                                          const RunContext& context) override {
    return maker_.make(set, screen, context);
  }

  void begin_grid(const PassValues& pass, Grid& grid, const CellBox& footprint) override {
    begin(pass);
    values_.write<Complex>(pass.values);
    commands_.fill(dynamic_cast<gpu::DeviceGrid&>(grid).rows(0, footprint.u));
    if (strategy_ == Strategy::raster || sums_) return;
    sums_ = gpu::Buffer(device_, sizeof(Complex) * canvas_side_ * canvas_side_);
    commands_.fill(sums_.whole());
    const std::size_t bins = canvas_side_ / glsl::bin_cells + 2;
    if (strategy_ == Strategy::gather) starts_ = gpu::Buffer(device_, sizeof(int) * bins * bins);
  }

  void grid(const KernelTable& table, std::span<const Batch> batches, Grid& grid,
            const RunContext& context) override {
    for (const Batch& batch : batches) {
      context.check_stop();
      Launch launch = prepare(table, batch);
      launch.bindings.emplace_back(gpu::TexelRange{launch.values, gpu::TexelFormat::rg32f});
      if (strategy_ == Strategy::raster) {
        draw(launch, batch);
      } else if (strategy_ == Strategy::gather) {
        gather(launch);
      } else {
        scatter(launch, batch.count);
      }
      flush(launch.parameters, batch, dynamic_cast<gpu::DeviceGrid&>(grid));
      commands_.submit();
    }
  }

  void begin_degrid(const PassValues& pass) override {
    begin(pass);
    commands_.fill(values_.whole());
  }

  void degrid(const KernelTable& table, std::span<const Batch> batches, const Grid& any_grid,
              const RunContext& context) override {
    const auto& grid = dynamic_cast<const gpu::DeviceGrid&>(any_grid);
    for (const Batch& batch : batches) {
      context.check_stop();
      Launch launch = prepare(table, batch);
      glsl::ConvolveParameters& at = launch.parameters;
      gpu::BufferRange cells = grid.rows(0, batch.cells.u);
      cells.offset += grid.column(batch.cells.v.begin) * sizeof(Complex);
      commands_.copy(cells, grid.pitch(), canvas(), 0, {at.x, at.y, at.columns, at.rows});
      launch.bindings.insert(launch.bindings.end(), {&canvas(), launch.values});
      for (; at.first_row < at.width; at.first_row = at.end_row) {
        at.end_row = std::min(at.first_row + max_degrid_taps / at.width, at.width);
        dispatch(embedded::projection_degrid_comp, launch, {groups_of(batch.count)});
      }
      commands_.submit();
    }
  }

  void end_degrid() override { values_.read(pass_.values); }

  void free_scratch() override {
    canvas_.reset();
    values_ = {};
    sums_ = {};
    starts_ = {};
  }

 private:
  /// What every shader that includes kernel.glsl takes.
  struct Launch {
    std::vector<std::int32_t> constants;
    gpu::Bindings bindings;
    glsl::ConvolveParameters parameters;
    gpu::BufferRange values;
  };

  void begin(const PassValues& pass) {
    pass_ = pass;
    if (!values_ || values_.bytes() < pass.values.size_bytes())
      values_ = gpu::Buffer(device_, pass.values.size_bytes());
  }

  const gpu::Texture& canvas() {
    if (!canvas_) {
      const bool drawn = strategy_ == Strategy::raster;
      canvas_.emplace(device_,
                      gpu::TextureShape{drawn ? gpu::TextureKind::canvas : gpu::TextureKind::layers,
                                        gpu::TexelFormat::rg32f, canvas_side_, canvas_side_});
    }
    return *canvas_;
  }

  Launch prepare(const KernelTable& table, const Batch& batch) const {
    const gpu::Texture& texture = dynamic_cast<const DeviceTable&>(table).texture();
    const bool in_volume = texture.shape().kind == gpu::TextureKind::volume;
    const auto skipped = static_cast<int>(batch.first % PassValues::alignment);
    const std::size_t first = batch.first - skipped;
    const std::size_t count = skipped + batch.count;
    return {{in_volume, filters_in_hardware(device_), plan_.interpolates(),
             plan_.planes_per_slab() == 2, plan_.even},
            {gpu::TexelRange{places_.range(first * sizeof(Place), count * sizeof(Place)),
                             gpu::TexelFormat::rgba32ui},
             in_volume ? &texture : &no_volume_, in_volume ? &no_layers_ : &texture},
            {.begin = skipped,
             .end = skipped + batch.count,
             .width = table.set().width,
             .planes = table.set().planes.size(),
             .canvas_side = canvas_side_,
             .x = batch.cells.v.begin - batch.tile_v,
             .y = batch.cells.u.begin - batch.tile_u,
             .columns = batch.cells.v.size(),
             .rows = batch.cells.u.size(),
             .entries = static_cast<float>(plan_.grid.oversampling),
             .per_side = 1.0F / static_cast<float>(texture.shape().width),
             .per_layer = 1.0F / static_cast<float>(texture.shape().layers)},
            values_.range((first - pass_.first) * sizeof(Complex), count * sizeof(Complex))};
  }

  void dispatch(std::string_view spirv, const Launch& launch, gpu::Workgroups groups) {
    commands_.dispatch({spirv, launch.constants}, launch.bindings, launch.parameters, groups);
  }

  void draw(const Launch& launch, const Batch& batch) {
    const glsl::ConvolveParameters& at = launch.parameters;
    const bool quads = at.width > static_cast<int>(device_.limits().point_size);
    gpu::Shader vertex{embedded::projection_sprite_vert, launch.constants};
    vertex.constants.push_back(quads ? 1 : 0);
    commands_.draw(
        {.vertex = vertex,
         .fragment = {embedded::projection_sprite_frag, launch.constants},
         .target = &canvas(),
         .area = {at.x, at.y, at.columns, at.rows},
         .clear = true,
         .points = places_.range(batch.first * sizeof(Place), batch.count * sizeof(Place)),
         .quads = quads},
        launch.bindings, at);
  }

  void scatter(Launch launch, int samples) {
    const int width = launch.parameters.width;
    const bool adds = device_.limits().float_atomics;
    launch.bindings.emplace_back(sums_.whole());
    if (strategy_ == Strategy::atomic) {
      dispatch(adds ? embedded::projection_atomic_add_comp : embedded::projection_atomic_swap_comp,
               launch, {groups_of(samples * width)});
    } else {
      dispatch(adds ? embedded::projection_romein_add_comp : embedded::projection_romein_swap_comp,
               launch, {groups_of(width * width), gpu::groups_for(samples, glsl::track_samples)});
    }
  }

  void gather(Launch launch) {
    const glsl::ConvolveParameters& at = launch.parameters;
    const auto bins = [](int first, int cells) {
      return gpu::groups_for(first % glsl::bin_cells + cells, glsl::bin_cells);
    };
    const gpu::Workgroups groups{bins(at.x, at.columns), bins(at.y, at.rows)};
    Launch search = launch;
    search.bindings.back() = starts_.whole();
    dispatch(embedded::projection_find_bins_comp, search,
             {groups_of(static_cast<int>(groups.x * groups.y) + 1)});
    launch.bindings.insert(
        launch.bindings.end(),
        {sums_.whole(), gpu::TexelRange{starts_.range(0, sizeof(int) * (groups.x * groups.y + 1)),
                                        gpu::TexelFormat::r32ui}});
    dispatch(embedded::projection_gather_comp, launch, groups);
  }

  void flush(glsl::ConvolveParameters at, const Batch& batch, const gpu::DeviceGrid& grid) {
    const bool drawn = strategy_ == Strategy::raster;
    at.grid_pitch = grid.pitch();
    at.grid_column = grid.column(batch.cells.v.begin);
    const auto band = static_cast<int>(std::min<std::size_t>(
        device_.limits().storage_buffer_bytes / (sizeof(Complex) * grid.pitch()),
        batch.cells.u.size()));
    for (int u = batch.cells.u.begin; u < batch.cells.u.end; u += band) {
      const IndexRange rows = overlap({u, u + band}, batch.cells.u);
      at.y = u - batch.tile_u;
      commands_.dispatch({drawn ? embedded::projection_flush_texture_comp
                                : embedded::projection_flush_buffer_comp},
                         {drawn ? gpu::Binding(&canvas()) : sums_.whole(), grid.rows(0, rows)}, at,
                         {groups_of(at.columns), static_cast<std::size_t>(rows.size())});
    }
  }

  gpu::Device& device_;
  gpu::Commands& commands_;
  ProjectionPlan plan_;
  Strategy strategy_;
  int canvas_side_;
  TableMaker maker_;
  /// A shader has a binding for each kind of table, whether or not it is read.
  gpu::Texture no_volume_;
  gpu::Texture no_layers_;
  gpu::Buffer places_;
  PassValues pass_;
  gpu::Buffer values_;
  std::optional<gpu::Texture> canvas_;
  gpu::Buffer sums_;    ///< The compute shaders' canvas.
  gpu::Buffer starts_;  ///< Of the bins' samples.
};

}  // namespace

std::unique_ptr<Convolver> make_device_convolver(gpu::Device& device, const ProjectionPlan& plan,
                                                 Strategy strategy) {
  return std::make_unique<DeviceConvolver>(device, plan, strategy);
}

/// The figures for a software driver are fitted to lavapipe, and those for a GPU are estimates.
ConvolverModel device_convolver_model(const gpu::DeviceInfo& device, Strategy strategy) {
  constexpr std::array software_tap{2.8, 3.4, 2.8, 4.0};
  constexpr std::array software_sample{100.0, 20.0, 15.0, 300.0};
  // A gather looks for samples at every cell that a batch spans.
  constexpr std::array software_cell{1.0, 1.0, 1.0, 8.0};
  const bool software = device.software;
  return {.tap = software ? software_tap.at(static_cast<int>(strategy)) : 0.05,
          .sample = software ? software_sample.at(static_cast<int>(strategy)) : 10,
          .flushed_cell = software ? software_cell.at(static_cast<int>(strategy)) : 0.02,
          .batch = software ? 5e4 : 3e4,
          .table_entry = software ? 8 : 0.1,
          .table_point = software ? 12 : 0.15,
          .set = software ? 2e6 : 1e6,
          .sorted_sample = 30,
          .start = software ? 2e7 : 2e8,
          .tile_cells = tile_cells,
          .good_set_bytes = 64 << 20,
          .max_table_side = static_cast<int>(device.limits.framebuffer_side),
          .max_plane_bytes = static_cast<double>(
              std::min(device.limits.storage_buffer_bytes, device.limits.allocation_bytes / 2)),
          .coarse_filter = true};
}

}  // namespace uvsplat::projection
