#include "viewer/live/grid_probe.hpp"

#include <algorithm>

#include "compute/registry.hpp"
#include "engine/core/units.hpp"
#include "engine/raster/lookup_tables.hpp"
#include "engine/raster/raster_gridder.hpp"
#include "spirv/view.hpp"

namespace uvsplat::live {
namespace {

ImagingPlan raster_plan(Backend& backend, const GriddingOptions& gridding,
                        const SampleSet& samples) {
  const GridderEntry& raster = find_gridder("raster");
  const double epsilon = std::max(gridding.epsilon, raster.min_epsilon);
  return make_plan(gridding.geometry(), measure_extent(samples), epsilon,
                   raster.cost_model(backend, epsilon), gridding.kernel);
}

/// Fills in the host's copy, of `width` pixels a row, from the buffer.
template <class Value, class Shown>
SharedPlane read_back(Plane plane, int width, Shown&& shown) {
  const std::size_t row_bytes = plane.pitch * sizeof(Value);
  const auto image = std::make_shared<HostImage>(
      ImageGeometry{width, static_cast<int>(plane.buffer->bytes() / row_bytes)});
  plane.image = image;
  plane.buffer->read_parts(plane.buffer->bytes(), row_bytes, [&](auto part, std::size_t offset) {
    for (std::size_t at = 0; at < part.size(); at += row_bytes) {
      const auto* row = reinterpret_cast<const Value*>(&part[at]);
      std::transform(row, row + width, &image->pixels[(offset + at) / row_bytes * width], shown);
    }
  });
  plane.levels = measure_levels(plane.host());
  plane.buffer->hand_over();
  return std::make_shared<const Plane>(std::move(plane));
}

}  // namespace

GridProbe::GridProbe(Backend& backend, const GriddingOptions& gridding, const SampleSet& samples,
                     const ImagingPlan* in_use, const RunContext& context)
    : device_(*backend.gpu_device()),
      plan_(in_use != nullptr ? *in_use : raster_plan(backend, gridding, samples)),
      gridder_(make_raster_gridder(device_, plan_, samples, context)) {}

std::shared_ptr<const GridPicture> GridProbe::picture(GridRequest request,
                                                      const RunContext& context) {
  request.plane = std::clamp(request.plane, 0, plan_.planes.count() - 1);
  GridPicture picture{request, plan_.planes.count(), plan_.planes.w(request.plane),
                      plan_.kernel.support};
  if (request.quantity == GridQuantity::kernel) {
    copy_kernel(picture);
  } else {
    grid_one_plane(picture, context);
  }
  return std::make_shared<const GridPicture>(std::move(picture));
}

void GridProbe::grid_one_plane(GridPicture& picture, const RunContext& context) {
  const auto [quantity, index] = picture.request;
  const CellBox cells = gridder_->footprint(index);
  if (cells.empty()) return;
  gpu::DeviceGrid grid(device_, cells, 1);
  gridder_->select(quantity == GridQuantity::weight ? Values::ones() : Values::data());
  gridder_->grid({index, index + 1}, grid, context);
  const gpu::BufferRange rows = grid.rows(0, cells.u);
  Plane plane{gpu::Buffer(device_, rows.bytes), grid.pitch(), true};
  device_.commands().copy(rows, plane.buffer->whole());
  const bool phase = quantity == GridQuantity::phase;
  picture.plane = read_back<Complex>(std::move(plane), cells.v.size(), [&](Complex cell) {
    return static_cast<float>(phase ? std::arg(cell) / degree_rad : std::abs(cell));
  });
  picture.step = {1 / plan_.cells_per_v(), 1 / plan_.cells_per_u()};
  picture.origin = {cells.v.begin * picture.step.x, cells.u.begin * picture.step.y};
}

void GridProbe::copy_kernel(GridPicture& picture) {
  if (plan_.lookup == KernelLookup::analytic) return;
  const raster::SpriteLayout layout(plan_, device_.info());
  const raster::LookupTables tables(device_, plan_, layout);
  const int width = tables.kernel()->shape().width;
  const std::size_t cells = plan_.kernel.support;
  const std::size_t groups = gpu::groups_for(width, 64);
  Plane plane{gpu::Buffer(device_, groups * 64 * sizeof(float) * cells),
              static_cast<int>(groups * 64)};
  device_.commands().dispatch({embedded::view_unfold_kernel_comp, {glsl::taps_before}},
                              {tables.kernel(), plane.buffer->whole()}, {}, {groups, cells});
  picture.plane = read_back<float>(std::move(plane), width, std::identity());
  picture.step = {1.0 / (width - 1), 1};
}

}  // namespace uvsplat::live
