#include "engine/ops/kernels/plan.hpp"

#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "engine/core/error.hpp"
#include "engine/core/phasor.hpp"
#include "engine/core/units.hpp"
#include "engine/ops/kernels/kernel_tuning.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/synthetic.hpp"

namespace uvsplat {
namespace {

using test::message_of;
using testing::HasSubstr;

CostModel priced(double per_tap, double per_cell) {
  return {.min_epsilon = 1e-5,
          .rounding_error = 1e-7,
          .good_length = [](int length) { return length % 2 == 0; },
          .cost =
              [=](const ImagingPlan& plan) {
                return per_tap * std::pow(plan.kernel.support, 2) * plan.planes.touched +
                       per_cell * plan.grid_width * plan.grid_height * plan.planes.count();
              }};
}

TEST(Phasor, MatchesTheLibrary) {
  std::mt19937 random(1);
  for (int i = 0; i < 10000; ++i) {
    const double turns = std::uniform_real_distribution(-1e3, 1e3)(random);
    EXPECT_LT(std::abs(std::complex<double>(phasor(turns)) - std::polar(1.0, 2 * pi * turns)),
              3e-7);
  }
}

TEST(Taper, OfAFlatKernelIsASinc) {
  const Taper taper({.support = 3, .beta = 0});
  EXPECT_NEAR(taper(0.2), std::sin(0.6 * pi) / (0.2 * pi), 1e-12);
}

TEST(Taper, MatchesAFineSum) {
  const Kernel kernel = tune_kernel(7, 1.5).kernel;
  for (const double cycles : {0.0, 0.2, 1 / 3.0}) {
    double sum = 0;
    for (int i = -35000; i < 35000; ++i) {
      const double x = (i + 0.5) * 1e-4;
      sum += 1e-4 * kernel(x) * std::cos(2 * pi * cycles * x);
    }
    EXPECT_NEAR(Taper(kernel)(cycles) / sum, 1, 1e-7);
  }
}

TEST(WPlanes, EveryChoiceReproducesTheWTermWithinItsError) {
  std::mt19937 random(2);
  std::uniform_real_distribution unit;
  constexpr int rows = 50;
  for (const double max_w : {100.001, 101.0, 150.0, 400.0, 5000.0}) {
    const auto choices = w_plane_choices(100, max_w, -0.01, 1e-4);
    ASSERT_FALSE(choices.empty());
    for (const WPlanes& planes : choices) {
      const auto table = planes.tabulate_weights(rows);
      for (int row = 0; row < rows; ++row) {
        const int slab = static_cast<int>(unit(random) * planes.slabs);
        const double w = 100 + (slab + row / (rows - 1.0)) / planes.slabs_per_w;
        const double n = -0.01 * unit(random) - planes.n_centre;
        std::complex<double> sum = 0;
        for (int i = 0; i < planes.touched; ++i) {
          sum += table[row][i] * std::polar(1.0, -2 * pi * planes.w(slab + i) * n);
        }
        if (planes.kernel) sum /= Taper(*planes.kernel)(n * planes.step_w);
        EXPECT_LE(std::abs(sum - std::polar(1.0, -2 * pi * w * n)), 1.1 * planes.error + 1e-12)
            << "w up to " << max_w << ", " << planes.slabs << " slabs, touching " << planes.touched;
      }
    }
  }
}

TEST(Plan, FollowsTheCostModel) {
  const ImageGeometry geometry{1000, 1000, 1e-5};
  const ImagingPlan slow_fill = make_plan(geometry, {}, 1e-4, priced(1, 1e-12));
  const ImagingPlan slow_transform = make_plan(geometry, {}, 1e-4, priced(1e-12, 1));
  EXPECT_LT(slow_fill.kernel.support, slow_transform.kernel.support);
  EXPECT_GT(slow_fill.grid_width, slow_transform.grid_width);
}

TEST(Plan, NeedsFewerPlanesThanAKernelForAMildWTerm) {
  const ImagingPlan plan =
      make_plan({2048, 2048, 0.08 * arcsec_rad}, {.max_w = 5e5}, 1e-4, priced(1, 1));
  EXPECT_EQ(plan.planes.count(), 3);
}

TEST(Plan, RefusesWhatItCannotReach) {
  const auto refusal = [](double epsilon, double max_w) {
    return message_of<UsageError>(
        [&] { make_plan({128, 128, 0.02}, {.max_w = max_w}, epsilon, priced(1, 1)); });
  };
  EXPECT_THAT(refusal(1e-6, 1), HasSubstr("1e-05"));
  EXPECT_THAT(refusal(0.5, 1), HasSubstr("0.01"));
  EXPECT_THAT(refusal(1e-4, 1e9), HasSubstr("--maxuv-l"));
}

TEST(SampleExtent, CountsOnlyKeptSamples) {
  const SampleChunk chunk = test::random_samples({40, 7, 30, 20, 10});
  SampleExtent expected;
  for_each_sample(chunk, [&](std::size_t /*index*/, const Uvw& at) {
    const double length = std::hypot(at.u, at.v);
    expected += {1, std::abs(at.u), std::abs(at.v), std::abs(at.w), std::abs(at.w), length, length};
  });
  const SampleExtent extent = measure_extent(test::in_chunks(chunk, 9));
  EXPECT_EQ(extent.count, expected.count);
  for (const auto member : {&SampleExtent::max_u, &SampleExtent::max_v, &SampleExtent::min_w,
                            &SampleExtent::max_w, &SampleExtent::min_uv, &SampleExtent::max_uv}) {
    EXPECT_DOUBLE_EQ(extent.*member, expected.*member);
  }
}

}  // namespace
}  // namespace uvsplat
