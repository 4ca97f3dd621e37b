#include <algorithm>
#include <cmath>

#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

const ImageGeometry geometry{64, 64, 0.004};

/// A dense core in a sparse field, as a real array makes.
SampleSet core_and_field(double max_w) {
  const double limit = geometry.uv_limit();
  return {random_samples({200, 8, 6, 6, max_w / 10}), random_samples({60, 4, limit, limit, max_w})};
}

TEST_P(Conformance, FollowsTracksAcrossADenseCore) {
  // Three baselines take turns in the rows, and each drifts by less than a cell a row.
  SampleChunk tracks = random_samples({.rows = 300, .channels = 6});
  for (int row = 0; row < 300; ++row) {
    const double angle = 0.02 * row;
    const double length = 4 + 20 * (row % 3);
    tracks.antenna2[row] = 1 + row % 3;
    tracks.uvw_m[row] = {length * std::cos(angle), length * std::sin(angle), length / 10};
  }
  SampleSet all = core_and_field(10);
  all.push_back(tracks);
  for (const int support : {7, 9}) {
    prepare(geometry, all, 1e-4, {.support = GetParam().gridder->has_kernel ? support : 0});
    EXPECT_LE(dirty_error(adjoint(), samples), 1e-4) << describe(plan);
  }
}

/// So dense that the rasterizer draws it in shifts, each aligned with the device's blocks.
TEST_P(Conformance, HoldsWhereEveryCellIsCrowded) {
  const ImageGeometry small{12, 10, 0.004};
  prepare(small, filling(small, 10, 5000), 1e-5);
  expect_exact();
}

TEST_P(Conformance, HoldsWhereSomePixelsHaveTooManySamplesToAddSingly) {
  std::vector<Uvw> places(3001, {3.3, -7.7, 0.2});
  places.resize(5700, {-20.1, 5.2, 0.3});
  SampleSet all = core_and_field(1);
  all.push_back(samples_at(places));
  prepare({16, 16, 0.004}, all, 1e-5);
  expect_exact();
}

class BinCap : public Conformance {};

std::vector<Subject> capped_subjects() {
  std::vector<Subject> all = subjects();
  std::erase_if(all, [](const Subject& subject) { return subject.gridder->name != "gather"; });
  return all;
}

INSTANTIATE_TEST_SUITE_P(Gridders, BinCap, testing::ValuesIn(capped_subjects()), name_of);

TEST_P(BinCap, MovesSamplesToTheCpuAndLosesNone) {
  for (const double max_w : {0.0, 1000.0}) {
    // With any cap the host sorts, and so sums in another order than a device's own sort does.
    prepare(geometry, core_and_field(max_w), 1e-4, {.bin_cap = 2'000'000});
    const HostImage uncapped = adjoint();
    for (const int cap : {1, 40, 1'000'000}) {
      SCOPED_TRACE(testing::Message() << "cap " << cap << ", w " << max_w);
      prepare(geometry, core_and_field(max_w), 1e-4, {.bin_cap = cap});
      EXPECT_FALSE(plan.by_hand);
      const HostImage dirty = adjoint();
      EXPECT_LE(dirty_error(dirty, samples), 1e-4);
      // The CPU rounds in its own way, which shows whether it took part.
      EXPECT_EQ(dirty.pixels == uncapped.pixels, cap == 1'000'000);
    }
  }
}

TEST_P(BinCap, ServesEveryStepOfAMajorCycle) {
  prepare(geometry, core_and_field(100), 1e-4, {.bin_cap = 40});
  SampleSet expected = samples;
  for (SampleChunk& chunk : expected) std::ranges::fill(chunk.value, Complex{1, 0});
  EXPECT_LE(dirty_error(adjoint(Values::ones()), expected), 1e-4);

  HostImage model(geometry);
  model.at(20, 45) = 1;
  const auto predicted = forward(model);
  ASSERT_LE(prediction_error(predicted, model, samples), 1e-4);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    std::ranges::transform(samples[i].value, predicted[i], expected[i].value.begin(), std::minus());
  }
  EXPECT_LE(dirty_error(adjoint(Values::data() - last_forward), expected), 1e-4);
  EXPECT_LE(dirty_error(adjoint(), samples), 1e-4);

  for (float& weight : samples.front().weight) weight *= 5;
  measurement->reload({});
  EXPECT_LE(dirty_error(adjoint(), samples), 1e-4);
}

}  // namespace
}  // namespace uvsplat::test
