#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "compute/cpu/cpu_backend.hpp"
#include "compute/methods/direct/direct_operator.hpp"
#include "compute/registry.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "tests/support/synthetic.hpp"

namespace uvsplat::test {
namespace {

HostImage direct_image(const ImagingPlan& plan, const SampleSet& samples) {
  CpuImage image(plan.geometry);
  make_direct_operator(plan, samples)->adjoint(Values::data(), image, {});
  return image.host;
}

ImagingPlan plan_of(const ImageGeometry& geometry, const SampleExtent& extent) {
  const GridderEntry& gridder = find_gridder("direct");
  CpuBackend backend;
  return plan_for(gridder, geometry, extent, 1e-10, gridder.cost_model(backend, 1e-10));
}

TEST(Direct, IsExactWithEverySetOfInstructions) {
  const ImageGeometry geometry{70, 21, 0.03};
  const SampleSet samples{random_samples({50, 3, 16, 16, 40})};
  const ImagingPlan plan = plan_of(geometry, measure_extent(samples));
  CpuImage model(geometry);
  // Mirror images of each other, a pixel that has none, and one off the sky.
  for (const Pixel pixel : {Pixel{30, 5}, {40, 5}, {40, 15}, {35, 10}, {0, 0}})
    model.host.at(pixel.x, pixel.y) = static_cast<float>(1 + pixel.x + pixel.y);
  const std::int64_t supported = hwy::SupportedTargets() | HWY_EMU128;
  for (const std::int64_t target : {HWY_AVX3, HWY_AVX2, HWY_SSE4, HWY_NEON, HWY_EMU128}) {
    if ((supported & target) == 0) continue;
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_LE(dirty_error(direct_image(plan, samples), samples), 1e-12);
    const auto measurement = make_direct_operator(plan, samples);
    const ChunkValues predicted = measurement->forward(model, {}).download(samples);
    EXPECT_LE(prediction_error(predicted, model.host, samples), 5e-8);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Direct, ImagesTheRemaindersOfTheData) {
  SampleChunk chunk = samples_at({{3, 4, 5}});
  chunk.value = {1};
  chunk.remainder = {0x1p-30F};
  EXPECT_EQ(direct_image(plan_of({1, 1, 0.01}, measure_extent(chunk)), {chunk}).exact(0),
            1 + 0x1p-30);
}

TEST(Direct, SumsManyBatchesAlikeInAnyChunks) {
  const SampleChunk whole = random_samples({5000, 8, 10, 10, 100});
  const ImagingPlan plan = plan_of({6, 5, 0.02}, measure_extent(whole));
  const HostImage image = direct_image(plan, {whole});
  EXPECT_LE(dirty_error(image, {whole}), 1e-12);
  EXPECT_TRUE(direct_image(plan, in_chunks(whole, 333)).remainders == image.remainders);
}

TEST(Direct, TakesAFieldWithTooManyWPlanesForAnyGrid) {
  const ImageGeometry geometry{16, 16, 0.05};
  const SampleSet samples{random_samples({30, 1, 10, 10, 1e6})};
  const SampleExtent extent = measure_extent(samples);
  CpuBackend backend;
  EXPECT_THROW(make_plan(geometry, extent, 1e-4, find_gridder("cpu").cost_model(backend, 1e-4)),
               UsageError);
  EXPECT_LE(dirty_error(direct_image(plan_of(geometry, extent), samples), samples), 1e-9);
}

TEST(Direct, IsRefusedWithATimeWhenAbsurdlyLarge) {
  const GridderEntry& gridder = find_gridder("direct");
  const ImagingPlan huge = plan_of({8192, 8192, 1e-6}, {.count = 1'000'000'000});
  EXPECT_THAT([&] { refuse_if_absurdly_slow(gridder, huge); },
              testing::ThrowsMessage<UsageError>(testing::ContainsRegex("about [0-9]+ .*--force")));
  EXPECT_NO_THROW(refuse_if_absurdly_slow(gridder, plan_of({64, 64, 1e-6}, {.count = 1000})));
  EXPECT_NO_THROW(refuse_if_absurdly_slow(find_gridder("cpu"), huge));

  const double on_all = direct_seconds(huge) * thread_count();
  const ThreadLimit one(1);
  EXPECT_DOUBLE_EQ(direct_seconds(huge), on_all);
}

}  // namespace
}  // namespace uvsplat::test
