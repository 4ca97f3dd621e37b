#include <algorithm>
#include <cmath>

#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

TEST_P(Conformance, HandlesOddAndNonSquareSizes) {
  for (const auto& [width, height] :
       {std::pair{33, 33}, {50, 31}, {31, 50}, {1, 1}, {2, 7}, {301, 3}}) {
    const ImageGeometry geometry{width, height, 0.002};
    prepare(geometry, filling(geometry, 100));
    expect_exact();
  }
}

TEST_P(Conformance, WrapsKernelsAtTheGridsEdges) {
  const ImageGeometry geometry{64, 48, 0.001};
  const double edge = std::nextafter(geometry.uv_limit(), 0.0);
  std::vector<Uvw> places;
  for (const double u : {-edge, 0.0, 0.99 * edge, edge}) {
    for (const double v : {-edge, -0.99 * edge, 0.0, edge}) {
      for (const double w : {-30.0, 0.0, 30.0}) places.push_back({u, v, w});
    }
  }
  prepare(geometry, {samples_at(places)});
  expect_exact();
}

TEST_P(Conformance, HasNoSeamsBetweenTiles) {
  // A sample in every cell along two diagonals meets each seam, wherever the tiles are cut.
  const ImageGeometry geometry{1100, 900, 1e-5};
  std::vector<Uvw> places;
  for (int i = -1499; i < 1500; ++i) {
    const double along = i / 1500.0 * geometry.uv_limit();
    places.push_back({along, i % 2 == 0 ? along : -along, 0.01 * along});
  }
  prepare(geometry, {samples_at(places)});
  expect_exact();
}

TEST_P(Conformance, HandlesAGridWiderThanAFramebuffer) {
  for (const auto& [width, height] : {std::pair{14000, 16}, {16, 14000}}) {
    const ImageGeometry geometry{width, height, 1e-6};
    prepare(geometry, filling(geometry, 100));
    if (GetParam().gridder->has_kernel) {
      EXPECT_GT(std::max(plan.grid_width, plan.grid_height), 16384);
    }
    expect_exact();
  }
}

TEST_P(Conformance, HandlesMoreSamplesThanOneBindingHolds) {
  const ImageGeometry geometry{8, 8, 0.02};
  const double limit = geometry.uv_limit();
  const SampleChunk many = random_samples({5000, 32, limit, limit, 500});
  prepare(geometry, in_chunks(many, 2000));
  expect_exact();
}

TEST_P(Conformance, DoesNotDependOnTheChunks) {
  const ImageGeometry geometry{64, 64, 0.004};
  const SampleChunk whole = filling(geometry, 300, 1000).front();
  prepare(geometry, {whole});
  const HostImage expected = adjoint();
  for (const std::size_t rows : {1, 77}) {
    prepare(geometry, in_chunks(whole, rows));
    SCOPED_TRACE(testing::Message() << rows << " rows a chunk");
    expect_same(adjoint(), expected);
  }
}

TEST_P(Conformance, ImagesNothingAsZeros) {
  const ImageGeometry geometry{32, 32, 0.001};
  SampleSet all_dropped = filling(geometry, 10);
  std::ranges::fill(all_dropped.front().weight, 0.0F);
  for (const SampleSet& nothing : {SampleSet{}, SampleSet(1), all_dropped}) {
    prepare(geometry, nothing);
    EXPECT_TRUE(adjoint().pixels == HostImage(geometry).pixels);
    const auto prediction = forward(random_image(geometry));
    ASSERT_EQ(prediction.size(), nothing.size());
    for (const auto& values : prediction) {
      EXPECT_EQ(std::ranges::count(values, Complex{}), std::ssize(values));
    }
  }
}

}  // namespace
}  // namespace uvsplat::test
