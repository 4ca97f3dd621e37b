#include <cmath>
#include <complex>
#include <random>

#include "compute/cpu/batch_fft.hpp"
#include "compute/methods/method_choice.hpp"
#include "compute/methods/towers/tower_layout.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "tests/conformance/adjoint.hpp"
#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

class InTowers : public Conformance {
 protected:
  /// As an array makes them: a dense core, and w that grows with the baseline.
  static SampleSet core_and_arms(const ImageGeometry& geometry, double max_w, std::uint32_t seed) {
    const double limit = geometry.uv_limit();
    return {random_samples({300, 16, limit / 20, limit / 20, max_w / 20, seed}),
            random_samples({100, 3, limit, limit, max_w, seed + 1})};
  }
};

INSTANTIATE_TEST_SUITE_P(Gridders, InTowers, testing::ValuesIn(tower_subjects()), name_of);

TEST_P(InTowers, BatchedTransformsMatchTheDirectSum) {
  const int lanes = cpu::batch_lanes();
  std::minstd_rand random(1);
  for (const int length : {1, 2, 3, 5, 16, 48, 90, 128, 720, 1000, 2048}) {
    const cpu::BatchFft fft(length);
    BulkVector<float> elements(std::size_t{2} * lanes * length);
    for (float& value : elements) value = static_cast<float>(random() % 2001) / 1000 - 1;
    const BulkVector<float> input = elements;
    fft(elements.data());
    for (int k = -length; k < length; k += 1 + length / 23) {
      const int lane = (k + length) % lanes;
      const auto at = [&](const BulkVector<float>& all, int index) {
        return std::complex<double>(all[2 * lanes * index + lane],
                                    all[(2 * index + 1) * lanes + lane]);
      };
      std::complex<double> sum = 0;
      for (int j = 0; j < length; ++j)
        sum += at(input, j) * std::polar(1.0, -2 * pi * j * k / length);
      EXPECT_LE(std::abs(at(elements, fft.place(k)) - sum), 6e-7 * std::sqrt(length)) << length;
    }
  }
}

TEST_P(InTowers, HoldOverManyTilesAndSlabs) {
  std::mt19937 random(5);
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, std::uniform_real_distribution()(random));
  };
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    const int width = static_cast<int>(between(100, 420));
    const int height = static_cast<int>(between(100, 420));
    const ImageGeometry geometry{width, height, between(0.01, 0.6) / std::max(width, height)};
    const double max_w = between(0.3, 20) / -lowest_n(geometry);
    prepare(geometry, core_and_arms(geometry, max_w, seed),
            seed % 3 == 0 ? 1e-5 : between(1e-5, 1e-2));
    ASSERT_TRUE(cpu::make_tower_plan(geometry, plan.extent, plan.epsilon));
    expect_exact();
  }
}

/// A sample alone lies at the very edge of its tower, where the screen's spread is cut off.
TEST_P(InTowers, HoldForOneSampleOfAnyW) {
  const ImageGeometry geometry{96, 80, 0.002};
  for (const double epsilon : {1e-5, 1e-3}) {
    for (double w = 0.01; w < 3000; w *= 9) {
      prepare(geometry, {samples_at({{-171.3, 88.1, w}})}, epsilon);
      expect_exact();
    }
  }
}

TEST_P(InTowers, AreEachOthersAdjointAndRepeatWhateverTheThreads) {
  const ImageGeometry geometry{300, 260, 0.001};
  prepare(geometry, core_and_arms(geometry, 400, 1));
  const HostImage model = random_image(geometry);
  const InnerProducts products = inner_products(*measurement, *backend, {&samples, 1}, {&model, 1});
  EXPECT_NEAR(products.on_sky, products.in_samples, 1e-6 * products.norms);

  const HostImage dirty = adjoint();
  const ChunkValues predicted = forward(model);
  const ThreadLimit one(1);
  prepare(geometry, core_and_arms(geometry, 400, 1));
  EXPECT_TRUE(forward(model) == predicted);
  expect_same(adjoint(), dirty);
}

TEST_P(InTowers, TakeChannelsInAnyOrderAndPredictZeroForDroppedOnes) {
  const ImageGeometry geometry{256, 256, 0.001};
  SampleChunk chunk = random_samples({20, 150, 480, 480, 300});
  std::shuffle(chunk.frequency_hz.begin() + 100, chunk.frequency_hz.end(), std::mt19937(2));
  std::reverse(chunk.frequency_hz.begin(), chunk.frequency_hz.begin() + 70);
  // A dropped sample may lie anywhere.
  chunk.frequency_hz[120] *= 1e12;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    chunk.weight[row * 150 + 120] = 0;
    chunk.value[row * 150 + 120] = 0;
  }
  prepare(geometry, {chunk});
  expect_exact();
  const ChunkValues predicted = forward(random_image(geometry));
  for (std::size_t i = 0; i < chunk.size(); ++i)
    EXPECT_EQ(predicted[0][i] == Complex{}, chunk.weight[i] == 0);
}

TEST(TowerParts, AScreenSpreadsNoFurtherThanThePlanSays) {
  for (const int cells : {1250, 1500, 2000, 3000}) {
    for (const double error : {5e-7, 5e-6, 5e-4}) {
      const cpu::PeriodicField field(1000, cells, 1.0 / cells, error);
      for (const double w : {0.01, 1.0, 30.0, 1000.0}) {
        const int spread = static_cast<int>(std::ceil(field.spread(w)));
        const int points = 4 * spread + 100;
        std::vector<std::complex<double>> screen(points);
        for (int i = 0; i < points; ++i)
          screen[i] = phasor<double>(w * field.squared_cosine(1.0 * i / points - 0.5) / 2);
        double tail = 0;
        for (int k = spread + 1; k < spread + 40; ++k) {
          std::complex<double> sum = 0;
          for (int i = 0; i < points; ++i) sum += screen[i] * phasor<double>(1.0 * i * k / points);
          tail = std::hypot(tail, std::abs(sum) / points);
        }
        EXPECT_LE(tail, 1.5 * error) << cells << " cells, w " << w;
      }
      EXPECT_NEAR(field.squared_cosine(500.0 / cells), std::pow(500.0 / cells, 2), 1e-15);
    }
  }
}

TEST(TowerParts, ADenseCoreTakesOnePassAndASparseTileOneTower) {
  const ImageGeometry geometry{1024, 1024, 1e-4};
  const SampleSet samples{random_samples({20000, 16, 300, 300, 150}),
                          random_samples({2000, 1, 5000, 5000, 800})};
  const cpu::TowerPlan plan =
      cpu::make_tower_plan(geometry, measure_extent(samples), 1e-4).value_or(cpu::TowerPlan{});
  const cpu::TowerLayout layout = cpu::lay_out_towers(plan, samples, {});
  double core_passes = 0, core_samples = 0;
  int tallest = 0;
  for (const cpu::Tower& tower : layout.towers) {
    tallest = std::max(tallest, tower.set->planes);
    for (const cpu::Stretch& stretch : tower.stretches) {
      if (stretch.chunk != 0) continue;
      core_samples += stretch.count;
      core_passes += stretch.count * tower.passes();
    }
  }
  EXPECT_GT(300, 2 * plan.slab_w());
  EXPECT_LT(core_passes / core_samples, 1.1);
  EXPECT_GE(tallest, 12);
}

TEST(TowerParts, AreChosenForAWideFieldButNotAtTheHorizon) {
  const GridderEntry& gridder = find_gridder("cpu");
  const auto backend = gridder.start({});
  const auto choice = [&](const ImageGeometry& geometry) {
    const double reach = geometry.uv_limit() / 2;
    const SampleSet samples{random_samples({1000, 4, reach, reach, reach / 2})};
    OperatorRequest request{&gridder, backend.get(), geometry, 1e-4};
    request.samples = {&samples};
    request.extent = measure_extent(samples);
    return choose_method(request);
  };
  EXPECT_EQ(choice({4096, 4096, 1e-5}).stack, Stack::towers);
  EXPECT_EQ(choice({512, 512, 4e-3}).stack, Stack::whole_planes);
  // The grid of a huge image stays near the image's own size.
  const ImageGeometry huge{45000, 45000, 2e-7};
  EXPECT_LT(choice(huge).bytes, 1.2 * sizeof(float) * huge.pixels());
}

}  // namespace
}  // namespace uvsplat::test
