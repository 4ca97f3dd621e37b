#include <algorithm>
#include <array>
#include <climits>
#include <random>

#include "engine/raster/device_samples.hpp"
#include "tests/conformance/gridder_test.hpp"

// The device's sort. The strict profile takes it for every conformance test too.

namespace uvsplat::test {
namespace {

using Item = std::array<std::uint32_t, 4>;

template <class Element>
void append_from_device(gpu::Device& device, const gpu::BufferRange& range,
                        std::vector<Element>& all) {
  const gpu::Buffer copy(device, range.bytes, gpu::Placement::host);
  device.commands().copy(range, copy.whole());
  all.resize(all.size() + range.bytes / sizeof(Element));
  copy.read(std::span(all).last(range.bytes / sizeof(Element)));
}

TEST(DeviceSort, IsStableForAnyCountAndWidthOfKey) {
  gpu::Device device(device_options(Profile::strict));
  std::mt19937 random(1);
  using Case = std::array<std::uint32_t, 3>;
  for (const auto [count, max_x, max_y] :
       {Case{1, 3, 3}, {129, 0, 1}, {4097, 31, 40}, {5000, UINT_MAX, 65536}, {40000, 1023, 9}}) {
    SCOPED_TRACE(testing::Message() << count << " items");
    std::vector<Item> expected(count);
    for (std::uint32_t i = 0; i < count; ++i) {
      expected[i] = {static_cast<std::uint32_t>(random() & max_x),
                     static_cast<std::uint32_t>(random() % (max_y + 1)), i, 0};
    }
    raster::Items items(device, count);
    device.commands().copy(gpu::upload<Item>(device, expected).whole(), items.range());
    items.sort(count, max_x, max_y);
    std::vector<Item> sorted;
    append_from_device(device, items.range(), sorted);
    std::ranges::stable_sort(expected, {}, [](const Item& a) { return std::pair(a[1], a[0]); });
    EXPECT_TRUE(sorted == expected);

    // The widest key makes more pieces than a survey first has room for.
    std::vector<int> firsts;
    for (const glsl::Piece& piece : items.survey(count, raster::Ordering().rules))
      firsts.push_back(piece.first);
    std::vector<int> changes;
    for (int i = 0; i < std::ssize(expected); ++i) {
      if (i % glsl::walk_block == 0 || expected[i][1] != expected[i - 1][1]) changes.push_back(i);
    }
    EXPECT_EQ(firsts, changes);
  }
}

/// What the gridders read, batch after batch.
struct Sorted {
  explicit Sorted(gpu::Device& device, const raster::DeviceSamples& samples) {
    for (std::size_t i = 0; i < samples.batches().size(); ++i) {
      append_from_device(device, samples.view(i).records.range, records);
      append_from_device(device, samples.view(i).addresses.range, addresses);
      tiles.resize(records.size(), samples.batches()[i].tile);
    }
  }

  std::vector<raster::Record> records;
  std::vector<std::uint32_t> addresses;
  std::vector<int> tiles;
};

TEST(DeviceSort, PlacesSamplesAsDoublesDoOnTheWidestGrid) {
  gpu::Device device(device_options(Profile::strict));
  const ImageGeometry geometry{32768, 16, 1e-6};
  const double limit = geometry.uv_limit();
  SampleSet set{random_samples({300, 7, limit, limit, limit / 4}),
                random_samples({500, 1, limit, limit, limit / 4, 2})};
  // A dropped sample may lie anywhere.
  set[1].uvw_m[3] = {1e300, -1e300, 1e300};
  set[1].weight[3] = 0;
  const GridderEntry& cpu = find_gridder("cpu");
  const ImagingPlan plan =
      make_plan(geometry, measure_extent(set), 1e-4, cpu.cost_model(*cpu.start({}), 1e-4));
  ASSERT_GT(plan.planes.slabs, 10);
  for (const int bin_pixels : {1, 2}) {
    const raster::SpriteLayout layout(plan, device.info(), bin_pixels, 1);
    raster::DeviceSamples by_host(device, std::array{&std::as_const(set)}, plan, layout);
    by_host.sort_on_host([](auto, auto) {}, {});
    raster::DeviceSamples by_device(device, std::array{&std::as_const(set)}, plan, layout);
    raster::Ordering plain;
    plain.round_samples = 1000;
    by_device.sort_on_device(plain, [](auto&) {}, {});

    const Sorted expected(device, by_host);
    const Sorted found(device, by_device);
    ASSERT_EQ(found.records.size(), plan.extent.count);
    EXPECT_EQ(found.tiles, expected.tiles);
    ASSERT_EQ(found.addresses, expected.addresses);
    const auto places = [](const raster::Record& record) {
      constexpr int bits = glsl::half_w_bits;
      return std::array<double, 3>{
          1.0 * (record.along_v >> bits), 1.0 * (record.along_u >> bits),
          1.0 * (record.along_v % (1 << bits) << bits | record.along_u % (1 << bits))};
    };
    for (std::size_t i = 0; i < found.records.size(); ++i) {
      const raster::Record& own = found.records[i];
      const raster::Record& other = expected.records[i];
      for (int axis = 0; axis < 3; ++axis) ASSERT_NEAR(places(own)[axis], places(other)[axis], 1);
      ASSERT_LE(std::hypot(own.real - other.real, own.imag - other.imag),
                1e-6 * std::hypot(other.real, other.imag));
    }
    for (int plane = 0; plane < plan.planes.count(); ++plane) {
      EXPECT_EQ(by_device.footprint(plane).u, by_host.footprint(plane).u);
      EXPECT_EQ(by_device.footprint(plane).v, by_host.footprint(plane).v);
    }
  }
}

class Pages : public Conformance {
 protected:
  static constexpr ImageGeometry tiny{6, 4, 0.02};
  static SampleChunk noise(int rows, int channels) {
    return random_samples({rows, channels, tiny.uv_limit(), tiny.uv_limit(), 5});
  }
};

INSTANTIATE_TEST_SUITE_P(Gridders, Pages,
                         testing::Values(Subject{&find_gridder("raster"), Profile::strict}),
                         name_of);

TEST_P(Pages, DoNotDependOnTheChunksNorMindDroppedRows) {
  SampleChunk dropped = noise(270, 1000);
  std::ranges::fill(dropped.weight, 0.0F);
  const SampleSet whole{noise(40, 3), {}, dropped, noise(1400, 100)};
  prepare(tiny, whole);
  expect_exact();
  const HostImage expected = adjoint();
  SampleSet parts;
  for (const SampleChunk& chunk : whole)
    std::ranges::move(in_chunks(chunk, 33), std::back_inserter(parts));
  prepare(tiny, parts);
  expect_same(adjoint(), expected);
}

TEST_P(Pages, LeaveRowsThatAreTooLongToTheHost) {
  prepare(tiny, {noise(1, 140'000)});
  EXPECT_LE(dirty_error(adjoint(), samples), 1e-4);
}

TEST_P(Pages, TakeWeightsThatAGpuMayFlushToZero) {
  SampleChunk faint = noise(100, 3);
  for (float& weight : faint.weight) weight *= 1e-41F;
  prepare(tiny, {faint});
  expect_exact();
}

}  // namespace
}  // namespace uvsplat::test
