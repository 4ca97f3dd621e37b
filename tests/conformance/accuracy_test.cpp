#include <cmath>
#include <random>

#include "engine/core/units.hpp"
#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

const ImageGeometry wide_field{64, 64, 0.004};

TEST_P(Conformance, MatchesTheDirectSumAtEveryEpsilon) {
  for (const double epsilon : {1e-2, 1e-3, 1e-4, 1e-5, 3e-6, 1e-7, 1e-8, 1e-10}) {
    if (epsilon < GetParam().gridder->min_epsilon) break;
    for (const double max_w : {0.0, 10.0, 1000.0}) {
      SCOPED_TRACE(testing::Message() << "epsilon " << epsilon << ", w " << max_w);
      prepare(wide_field, filling(wide_field, max_w), epsilon);
      expect_exact();
    }
  }
}

TEST(CpuPlanes, HoldFromOnePlaneToTwentyAndMore) {
  // Few samples on many pixels, so that the planner takes the fewest planes that it can.
  const ImageGeometry geometry{200, 200, 0.001};
  const GridderEntry& cpu = find_gridder("cpu");
  const auto backend = cpu.start({});
  const auto image = backend->make_image(geometry);
  for (const double epsilon : {1e-4, 1e-5, 1e-10}) {
    for (int max_w = 10; max_w < 1200; max_w += max_w / 5) {
      const SampleSet samples{random_samples({30, 1, 400, 400, 1.0 * max_w})};
      const ImagingPlan plan =
          make_plan(geometry, measure_extent(samples), epsilon, cpu.cost_model(*backend, epsilon));
      cpu.make_operator(*backend, plan, samples, {})->adjoint(Values::data(), *image, {});
      EXPECT_LE(dirty_error(backend->download(*image), samples), epsilon) << describe(plan);
    }
  }
}

TEST_P(Conformance, SubtractsAModelWithinItsLeastEpsilon) {
  const double epsilon = GetParam().gridder->min_epsilon;
  SampleSet nothing = filling(wide_field, 1000);
  std::ranges::fill(nothing.front().value, Complex{});
  prepare(wide_field, nothing, epsilon);
  HostImage model(wide_field);
  model.at(32, 32) = -1;
  forward(model);
  // No data less a negative source at the centre leaves ones.
  std::ranges::fill(nothing.front().value, Complex{1, 0});
  EXPECT_LE(dirty_error(adjoint(Values::data() - last_forward), nothing), 2 * epsilon);
}

TEST_P(Conformance, HoldsInAMicroarcsecondField) {
  const ImageGeometry geometry{48, 48, 2e-6 * arcsec_rad};
  prepare(geometry, filling(geometry, geometry.uv_limit()), 1e-5);
  EXPECT_EQ(plan.planes.count(), 1);
  expect_exact();
}

TEST_P(Conformance, HoldsOverTheWholeSky) {
  const ImageGeometry geometry{66, 66, 2 * degree_rad};
  prepare(geometry, filling(geometry, 25), 1e-5);
  expect_exact();
  EXPECT_EQ(adjoint().at(1, 1), 0);
}

TEST_P(Conformance, HoldsWhenEveryWIsHuge) {
  SampleSet far = filling(wide_field, 300);
  // One channel, as the others would spread w over thousands of planes.
  far = {samples_at(far.front().uvw_m)};
  for (Uvw& uvw : far.front().uvw_m) uvw.w += std::copysign(3e6, uvw.w);
  prepare(wide_field, far, 1e-5);
  expect_exact();
}

TEST_P(Conformance, HoldsForWeightsOfAnyMagnitude) {
  for (const float scale : {1e-30F, 1e30F}) {
    SampleSet scaled = filling(wide_field, 10);
    for (float& weight : scaled.front().weight) weight *= scale;
    prepare(wide_field, scaled);
    EXPECT_LE(dirty_error(adjoint(), samples), 1e-4);
  }
}

TEST_P(Conformance, HoldsForSeededRandomProblems) {
  std::mt19937 random(11);
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, std::uniform_real_distribution()(random));
  };
  for (std::uint32_t seed = 0; seed < 5; ++seed) {
    const int width = static_cast<int>(between(8, 200));
    const int height = static_cast<int>(between(8, 200));
    const ImageGeometry geometry{width, height, between(1e-4, 1) / std::max(width, height)};
    const double limit = geometry.uv_limit();
    const RandomSamples shape{60,
                              static_cast<int>(between(1, 20)),
                              limit * between(0.05, 1),
                              limit * between(0.05, 1),
                              limit * between(0.01, 1),
                              seed};
    prepare(geometry, {random_samples(shape)}, between(1e-5, 1e-2));
    expect_exact();
  }
}

TEST_P(Conformance, KeepsItsPrecisionWithTenMillionSamplesInOneCell) {
  const SampleChunk one = samples_at({{31.3, -17.7, 2.0}});
  SampleChunk block{std::vector(1000, one.frequency_hz.front())};
  block.resize_rows(100);
  std::ranges::fill(block.uvw_m, one.uvw_m.front());
  std::ranges::fill(block.value, one.value.front());
  std::ranges::fill(block.weight, 1.0F);
  prepare(wide_field, SampleSet(100, block), 1e-5);
  ASSERT_EQ(plan.extent.count, 10'000'000U);
  EXPECT_LE(dirty_error(adjoint(), {one}), 1e-5);
}

}  // namespace
}  // namespace uvsplat::test
