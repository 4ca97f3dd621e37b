#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "engine/samples/auto_geometry.hpp"
#include "engine/samples/cuts.hpp"
#include "engine/samples/thermal_noise.hpp"
#include "engine/samples/verify.hpp"
#include "engine/samples/weighting.hpp"
#include "tests/support/synthetic.hpp"

namespace uvsplat {
namespace {

using testing::ElementsAre;
using testing::FloatEq;

// 100 pixels are padded to 120, so a density cell is 10 wavelengths wide.
const ImageGeometry geometry{100, 100, 1 / 1200.0};

BulkVector<float> weights_after(const Weighting& weighting) {
  // The first three share a cell, since the third is the mirror image of a sample in it.
  SampleSet samples{test::samples_at({{11, 21, 0}, {19, 29, 0}, {-15, -25, 0}, {-15, 25, 0}})};
  apply_weighting(weighting, geometry, samples);
  return samples.front().weight;
}

TEST(Weighting, NaturalKeepsTheWeights) {
  EXPECT_THAT(weights_after({WeightScheme::natural}), ElementsAre(1, 1, 1, 1));
}

TEST(Weighting, UniformDividesByTheFoldedDensity) {
  const auto third = FloatEq(1 / 3.0F);
  EXPECT_THAT(weights_after({WeightScheme::uniform}), ElementsAre(third, third, third, 1));
}

TEST(Weighting, UniformGivesEachCellAWeightOfOneWhateverTheThreads) {
  const SampleChunk whole =
      test::random_samples({.rows = 3000, .channels = 9, .max_u = 200, .max_v = 200});
  std::vector<SampleSet> weighted;
  for (const int threads : {1, 0}) {
    const ThreadLimit limit(threads);
    apply_weighting({WeightScheme::uniform}, geometry,
                    weighted.emplace_back(test::in_chunks(whole, 700)));
  }
  std::map<std::pair<double, double>, double> cells;
  for (std::size_t i = 0; i < weighted[1].size(); ++i) {
    const SampleChunk& chunk = weighted[1][i];
    EXPECT_EQ(chunk.weight, weighted[0][i].weight);
    for_each_sample(chunk, [&](std::size_t index, const Uvw& uvw) {
      const double tenth = uvw.v < 0 ? -0.1 : 0.1;
      cells[{std::floor(uvw.u * tenth), std::floor(uvw.v * tenth)}] += chunk.weight[index];
    });
  }
  EXPECT_GT(cells.size(), 500U);
  for (const auto& [cell, weight] : cells) ASSERT_NEAR(weight, 1, 1e-6);
}

TEST(Weighting, BriggsFollowsItsFormula) {
  // f² = (5 · 10⁻¹)² · 4 / (3² + 1²) = 0.1
  const auto crowded = FloatEq(1 / 1.3F);
  EXPECT_THAT(weights_after({WeightScheme::briggs, 1}),
              ElementsAre(crowded, crowded, crowded, FloatEq(1 / 1.1F)));
}

TEST(Weighting, ATaperMakesAGaussianPsfOfThatWidth) {
  std::vector<Uvw> plane;
  for (int u = -60; u <= 60; ++u) {
    for (int v = -60; v <= 60; ++v) plane.push_back({5.0 * u, 5.0 * v, 0});
  }
  SampleSet samples{test::samples_at(plane)};
  std::ranges::fill(samples.front().value, Complex{1, 0});
  apply_weighting({WeightScheme::natural, 0, 10 * geometry.scale_rad}, geometry, samples);
  EXPECT_NEAR(test::direct_dirty(samples, geometry, {53, 54}), 0.5, 1e-4);
}

TEST(UvCut, DropsAndCountsByReason) {
  SampleSet samples{
      test::samples_at({{3, 4, 0}, {6, 8, 0}, {599, 599, 0}, {0, -600.001, 0}, {900, 0, 0}})};
  SampleCounts counts{.kept = 5};
  uv_range_stage({10, 850}).then(grid_stage(geometry)).apply(samples, counts);
  EXPECT_THAT(samples.front().weight, ElementsAre(0, 1, 1, 0, 0));
  EXPECT_EQ(counts.describe(), "2 kept; dropped: 2 outside the uv range, 1 beyond the grid");
}

TEST(AutoGeometry, TheScaleIsRoundAndSamplesTheFinestFringe) {
  EXPECT_EQ(format_angle(suggest_scale_rad(2.32e8)), "200 uas");
  for (int step = 0; step < 70; ++step) {
    const double longest = 20 * std::pow(1.37, step);
    EXPECT_THAT(1 / (longest * suggest_scale_rad(longest)),
                testing::AllOf(testing::Ge(4), testing::Le(6)));
  }
}

TEST(AutoGeometry, TheFieldIgnoresDishesOnOneSite) {
  const SampleSet samples{test::samples_at({{1e5, 0, 0}, {0, 1e8, 0}, {8e9, 0, 0}})};
  EXPECT_DOUBLE_EQ(suggest_field_rad(samples, 8e9), 2e-8);
  EXPECT_EQ(suggest_size(2e-8, 2e-8 / 500), 512);
  EXPECT_EQ(suggest_size(1, 1e-9), largest_suggested_size);
}

TEST(ThermalNoise, IgnoresASteadySignal) {
  for (const int channels : {1, 8}) {
    SampleSet samples{test::random_samples({.rows = 8000 / channels, .channels = channels})};
    double squared_weight = 0;
    for (const float weight : samples.front().weight) squared_weight += weight * weight;
    for (Complex& value : samples.front().value) value += 100;
    const double expected = std::sqrt(squared_weight) / total_weight(samples);
    EXPECT_NEAR(measure_scatter(samples).noise_jy().value() / expected, 1, 0.03);
  }
  EXPECT_FALSE(measure_scatter({test::samples_at({{1, 2, 3}})}).noise_jy());
}

TEST(Verify, MeasuresAKnownError) {
  const ImageGeometry sky{20, 24, 0.1};
  const SampleSet samples{test::random_samples({30, 2, 4, 4, 4})};
  HostImage image(sky);
  for (const test::Pixel pixel : test::pixels_to_check(sky)) {
    image.at(pixel.x, pixel.y) =
        static_cast<float>(1.001 * test::direct_dirty(samples, sky, pixel));
  }
  EXPECT_NEAR(DirectPixels(image, samples, {}).check(image).error, 1e-3, 1e-4);
}

}  // namespace
}  // namespace uvsplat
