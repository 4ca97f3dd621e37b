#include "compute/methods/projection/device_table.hpp"

#include <algorithm>
#include <cmath>

#include "compute/vulkan/fourier/row_transform.hpp"
#include "spirv/projection.hpp"

namespace uvsplat::projection {
namespace {

constexpr std::size_t batch_bytes = 16 << 20;
constexpr int slab_points = 1 << 17;

gpu::TextureShape shape_of(const gpu::Device& device, const ProjectionPlan& plan,
                           const KernelSet& set) {
  const int side = set.half() * plan.grid.oversampling + 1;
  const int layers = set.planes.size() * plan.sides() * plan.sides();
  const bool volume = plan.planes_per_slab() == 2 && side <= gpu::max_volume_side(device);
  return {volume ? gpu::TextureKind::volume : gpu::TextureKind::layers,
          gpu::TexelFormat::rg32f,
          side,
          side,
          layers,
          plan.interpolates() && filters_in_hardware(device)};
}

std::size_t table_groups(int invocations) {
  return gpu::groups_for(invocations, glsl::projection_workgroup);
}

}  // namespace

bool filters_in_hardware(const gpu::Device& device) {
  return device.info().float_filtering && !device.strict();
}

DeviceTable::DeviceTable(gpu::Device& device, const ProjectionPlan& plan, const KernelSet& set)
    : KernelTable(set), texture_(device, shape_of(device, plan, set)) {}

TableMaker::TableMaker(gpu::Device& device, const ProjectionPlan& plan)
    : device_(device), plan_(plan), phases_(plan.grid.oversampling / (plan.even ? 2 : 1) + 1) {
  const int rows = std::max(slab_points / plan.period(), 2 * phases_);
  transform_ = RowTransform::shared(device, {1, plan.period()}, {rows, rows});
}

std::unique_ptr<DeviceTable> TableMaker::make(const KernelSet& set,
                                              std::span<const ScreenPoint> screen,
                                              const RunContext& context) {
  auto table = std::make_unique<DeviceTable>(device_, plan_, set);
  const int side = table->texture().shape().width;
  const int sides = plan_.sides();
  const int points = plan_.screen_side();
  const std::size_t quadrant_bytes = sizeof(Complex) * side * side;
  const std::size_t plane_bytes = quadrant_bytes * sides * sides;
  const int batch =
      std::clamp(static_cast<int>(batch_bytes / std::max(plane_bytes, screen.size_bytes())), 1,
                 set.planes.size());
  const gpu::Buffer source = gpu::upload(device_, screen);
  const gpu::Buffer screens(device_, batch * screen.size_bytes());
  const gpu::Buffer between(device_, sizeof(Complex) * batch * sides * side * points);
  const gpu::Buffer entries(device_, batch * plane_bytes);

  gpu::Commands& commands = device_.commands();
  for (int first = 0; first < set.planes.size(); first += batch) {
    const int planes = std::min(batch, set.planes.size() - first);
    glsl::TableParameters pass{.lines = planes * points,
                               .period = plan_.period(),
                               .reach = plan_.screen_reach(),
                               .sides = sides,
                               .entries = plan_.grid.oversampling,
                               .phases = phases_,
                               .phase_step = static_cast<std::uint32_t>(std::llround(
                                   0x1p32 / (plan_.grid.oversampling * plan_.period()))),
                               .side = side,
                               .group_lines = points,
                               .member_stride = 1,
                               .side_stride = side * points,
                               .distance_stride = points,
                               .first_plane = set.planes.begin + first};
    commands.dispatch({embedded::projection_table_screens_comp}, {source.whole(), screens.whole()},
                      pass, {table_groups(points * points), static_cast<std::size_t>(planes)});
    transform_lines(pass, screens.whole(), between.whole(), context);
    pass.lines = planes * sides * side;
    pass.group_lines = pass.member_stride = side;
    pass.side_stride = side * side;
    pass.distance_stride = 1;
    transform_lines(pass, between.whole(), entries.whole(), context);
    for (int i = 0; i < planes * sides * sides; ++i) {
      const auto [plane, quadrant] = std::div(i, sides * sides);
      commands.copy(entries.range(i * quadrant_bytes, quadrant_bytes), side, table->texture(),
                    quadrant * set.planes.size() + first + plane, {0, 0, side, side});
    }
  }
  return table;
}

void TableMaker::transform_lines(glsl::TableParameters pass, const gpu::BufferRange& source,
                                 const gpu::BufferRange& target, const RunContext& context) {
  gpu::Commands& commands = device_.commands();
  const int all = pass.lines;
  for (; pass.first_line < all; pass.first_line += pass.lines) {
    context.check_stop();
    pass.lines = std::min(transform_->rows() / phases_, all - pass.first_line);
    commands.dispatch({embedded::projection_table_spread_comp}, {source, transform_->slab()}, pass,
                      {table_groups(pass.lines * pass.period)});
    transform_->transform();
    commands.dispatch({embedded::projection_table_collect_comp}, {transform_->slab(), target}, pass,
                      {table_groups(pass.side), static_cast<std::size_t>(pass.lines),
                       static_cast<std::size_t>(pass.sides)});
    commands.submit();
  }
}

}  // namespace uvsplat::projection
