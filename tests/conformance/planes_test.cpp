#include <complex>

#include "compute/gridders/gridders.hpp"
#include "compute/vulkan/vulkan_backend.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/gpu/device_grid.hpp"
#include "engine/raster/raster_gridder.hpp"
#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

/// The cells of the last of some planes.
std::vector<Complex> last_plane(gpu::Device& device, Gridder& gridder, IndexRange planes,
                                const CellBox& cells) {
  gpu::DeviceGrid grid(device, cells, planes.size());
  const gpu::BufferRange rows = grid.rows(planes.size() - 1, cells.u);
  device.commands().fill(rows);
  gridder.grid(planes, grid, {});
  const gpu::Buffer copy(device, rows.bytes);
  device.commands().copy(rows, copy.whole());
  std::vector<Complex> values(rows.bytes / sizeof(Complex));
  copy.read<Complex>(values);
  return values;
}

TEST(ComputeGridders, MatchTheRasterizerCellByCellForPlanesThatStraddlePasses) {
  VulkanBackend backend(device_options(Profile::native));
  gpu::Device& device = backend.device();
  const ImageGeometry geometry{64, 64, 0.004};
  const SampleSet samples{random_samples({400, 4, 100, 100, 1000})};
  const ImagingPlan plan = make_plan(geometry, measure_extent(samples), 1e-4,
                                     find_gridder("raster").cost_model(backend, 1e-4));
  ASSERT_GT(plan.planes.slabs, 10);
  const auto raster = make_raster_gridder(device, plan, samples, {});
  const int reach = 2 * (plan.grid_width / 4 + 8);
  const CellBox cells{{-reach, reach}, {-reach, reach}};
  for (const auto make :
       {make_atomic_gridder, make_binned_gridder, make_gather_gridder, make_romein_gridder}) {
    const auto gridder = make(device, plan, samples, {});
    for (const IndexRange planes : {IndexRange{7, 9}, IndexRange{9, 11}}) {
      const std::vector<Complex> expected = last_plane(device, *raster, planes, cells);
      const std::vector<Complex> actual = last_plane(device, *gridder, planes, cells);
      double difference = 0;
      double norm = 0;
      for (std::size_t i = 0; i < expected.size(); ++i) {
        difference += std::norm(actual[i] - expected[i]);
        norm += std::norm(expected[i]);
      }
      EXPECT_LE(std::sqrt(difference / norm), 2e-6) << "from plane " << planes.begin;
    }
  }
}

}  // namespace
}  // namespace uvsplat::test
