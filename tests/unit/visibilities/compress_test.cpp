#include "engine/samples/compress.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "engine/ops/kernels/sample_extent.hpp"
#include "tests/support/synthetic.hpp"

namespace uvsplat::test {
namespace {

const ImageGeometry field{16, 12, 0.01};

struct Observing {
  int baselines = 3;
  int times = 200;
  int channels = 1;
  double turn_rad = 1e-3;   ///< Of the Earth, from one time to the next.
  double bandwidth = 1e-3;  ///< Of a channel, over the frequency.
  std::uint32_t seed = 1;
};

/// Noise on curved tracks, with uneven weights and some flags, in chunks of one time each.
SampleSet observe(const Observing& setup, const ImageGeometry& geometry = field) {
  SampleSet samples;
  for (int time = 0; time < setup.times; ++time) {
    SampleChunk& chunk = samples.emplace_back(random_samples(
        {.rows = setup.baselines, .channels = setup.channels, .seed = setup.seed * 1000 + time}));
    for (int i = 0; i < setup.channels; ++i)
      chunk.frequency_hz[i] = light_speed_m_s * (1 - setup.bandwidth * i);
    for (int i = 0; i < setup.baselines; ++i) {
      const double length = 0.9 * geometry.uv_limit() / (1 + 2 * i);
      const double angle = i + setup.seed + setup.turn_rad * time;
      chunk.uvw_m[i] = {length * std::cos(angle), 0.8 * length * std::sin(angle),
                        0.6 * length * std::sin(angle)};
      chunk.time_s[i] = 5e9 + time;
      chunk.antenna1[i] = 0;
      chunk.antenna2[i] = i + 1;
    }
  }
  return samples;
}

/// The same samples, of a source of 1 Jy. At the centre, that gives the PSF.
SampleSet of_source(SampleSet samples, const ImageGeometry& geometry, Pixel pixel) {
  const double n = n_minus_1(geometry.r_squared(pixel.x, pixel.y));
  for (SampleChunk& chunk : samples) {
    for_each_sample(chunk, [&](std::size_t i, const Uvw& uvw) {
      const double turns = uvw.u * geometry.l(pixel.x) + uvw.v * geometry.m(pixel.y) + uvw.w * n;
      chunk.value[i] = Complex(std::polar(1.0, 2 * pi * turns));
    });
  }
  return samples;
}

double image_error(const SampleSet& compressed, const SampleSet& whole,
                   const ImageGeometry& geometry) {
  HostImage image(geometry);
  for (const Pixel pixel : pixels_to_check(geometry))
    image.at(pixel.x, pixel.y) = static_cast<float>(direct_dirty(compressed, geometry, pixel));
  return dirty_error(image, whole);
}

/// Checks the dirty image, the PSF and a major cycle's image of a model, and returns the ratio.
double expect_faithful(const SampleSet& samples, double error,
                       const ImageGeometry& geometry = field) {
  const Compression result = compress(samples, geometry, error, {});
  EXPECT_LE(result.error, error);
  EXPECT_NEAR(total_weight(result.samples) / total_weight(samples), 1, 1e-7);
  const SampleExtent extent = measure_extent(result.samples);
  EXPECT_EQ(extent.count, result.after);
  EXPECT_LT(std::max(extent.max_u, extent.max_v), geometry.uv_limit());

  // The images here are floats.
  const double bound = std::max(result.error, 1e-7);
  EXPECT_LE(image_error(result.samples, samples, geometry), bound) << "dirty image";
  for (const Pixel source : {Pixel{geometry.centre_x(), geometry.centre_y()}, Pixel{0, 0}}) {
    EXPECT_LE(image_error(of_source(result.samples, geometry, source),
                          of_source(samples, geometry, source), geometry),
              bound)
        << "model at " << source.x;
  }
  return result.ratio();
}

TEST(Compress, MergesSamplesAtOnePlaceIntoTheirWeightedMean) {
  SampleChunk chunk = samples_at({{10, 20, 3}, {10 + 4e-6, 20, 3}});
  chunk.weight = {3, 1};
  chunk.value = {{1, 0}, {5, 8}};
  const Compression result = compress({chunk}, field, 1e-4, {});
  ASSERT_EQ(result.after, 1U);
  EXPECT_EQ(result.ratio(), 2);
  const SampleChunk& mean = result.samples.at(0);
  EXPECT_NEAR(mean.uvw_m.at(0).u * mean.inverse_wavelengths().at(0), 10 + 1e-6, 1e-12);
  EXPECT_EQ(mean.weight[0], 4);
  EXPECT_EQ(mean.value[0], Complex(2, 2));
}

TEST(Compress, KeepsBaselinesApart) {
  SampleChunk chunk = samples_at({{10, 20, 3}, {10, 20, 3}});
  chunk.antenna2 = {1, 2};
  EXPECT_EQ(compress({chunk}, field, 1e-4, {}).after, 2U);
}

TEST(Compress, MergesNoiseInTimeAcrossChunksAndMoreAtALooserError) {
  const SampleSet samples = observe({});
  const double tight = expect_faithful(samples, 1e-6);
  const double loose = expect_faithful(samples, 1e-3);
  EXPECT_GT(tight, 4);
  EXPECT_GT(loose, 1.5 * tight);
}

TEST(Compress, MergesInFrequency) {
  EXPECT_GT(expect_faithful(observe({.times = 3, .channels = 128, .turn_rad = 0.5}), 1e-4), 5);
}

TEST(Compress, TakesRowsInAnyOrder) {
  SampleSet samples = observe({});
  const std::uint64_t in_order = compress(samples, field, 1e-4, {}).after;
  std::shuffle(samples.begin(), samples.end(), std::minstd_rand(1));
  EXPECT_EQ(compress(samples, field, 1e-4, {}).after, in_order);
}

TEST(Compress, LeavesScatteredSamplesAsTheyAre) {
  const SampleChunk chunk = random_samples({50, 1, 40, 40, 40});
  const Compression result = compress({chunk}, field, 1e-4, {});
  EXPECT_EQ(result.ratio(), 1);
  EXPECT_EQ(result.error, 0);
  EXPECT_LE(image_error(result.samples, {chunk}, field), 1e-7);
}

TEST(Compress, MergesNothingWithinAnErrorThatFloatsCannotKeep) {
  EXPECT_EQ(compress(observe({.turn_rad = 0}), field, 1e-8, {}).ratio(), 1);
}

TEST(Compress, TakesNothing) {
  for (const SampleSet& nothing : {SampleSet{}, SampleSet(1)})
    EXPECT_TRUE(compress(nothing, field, 1e-4, {}).samples.empty());
}

TEST(Compress, KeepsEachSingleSampleWithinTheBoundAtEveryPixel) {
  SampleSet samples = observe({.baselines = 1, .times = 60, .turn_rad = 2e-3});
  for (SampleChunk& chunk : samples) chunk.value[0] = 0;
  for (SampleChunk& chunk : samples) {
    if (chunk.weight[0] == 0) continue;
    chunk.value[0] = {0.6F, 0.8F};
    const Compression result = compress(samples, field, 1e-3, {});
    ASSERT_GT(result.ratio(), 4);
    double worst = 0;
    for (const Pixel pixel : pixels_to_check(field)) {
      worst = std::max(worst, std::abs(direct_dirty(result.samples, field, pixel) -
                                       direct_dirty(samples, field, pixel)));
    }
    EXPECT_LE(worst, result.error * chunk.weight[0] / total_weight(samples));
    chunk.value[0] = 0;
  }
}

TEST(Compress, HoldsForSeededRandomProblems) {
  std::mt19937 random(5);
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, std::uniform_real_distribution()(random));
  };
  int compressed = 0;
  for (std::uint32_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    const ImageGeometry geometry{static_cast<int>(between(4, 20)), static_cast<int>(between(4, 20)),
                                 between(1e-6, 0.06)};
    const int times = static_cast<int>(between(2, 200));
    SampleSet samples = observe(
        {2, times, 200 / times + 1, between(1e-6, 3e-2), between(1e-6, 3e-3), seed}, geometry);
    const double unevenness = seed % 3 == 0 ? 1e12 : 2;
    const double jitter = seed % 4 == 0 ? between(1e-9, 1e-4) : 0;
    for (SampleChunk& chunk : samples) {
      for (float& weight : chunk.weight) weight *= static_cast<float>(between(1, unevenness));
      for (Uvw& uvw : chunk.uvw_m) uvw.u *= 1 + jitter * between(0.01, 1);
    }
    if (expect_faithful(samples, between(1e-6, 5e-3), geometry) > 2) ++compressed;
  }
  EXPECT_GE(compressed, 20);
}

TEST(Compress, DoesNotDependOnTheThreads) {
  const auto values_on = [](int threads) {
    const ThreadLimit limit(threads);
    return compress(observe({.baselines = 40}), field, 1e-4, {}).samples.at(0).value;
  };
  EXPECT_TRUE(values_on(1) == values_on(0));
}

TEST(Compress, StopsWhenAsked) {
  Observer silent;
  static const std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(compress(observe({}), field, 1e-4, RunContext(silent, stop.get_token())),
               Interrupted);
}

}  // namespace
}  // namespace uvsplat::test
