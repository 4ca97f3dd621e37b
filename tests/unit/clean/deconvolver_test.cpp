#include <random>

#include "engine/core/error.hpp"
#include "tests/support/cleaning.hpp"
#include "tests/support/pixels.hpp"
#include "tests/unit/clean/reference.hpp"

namespace uvsplat::test {
namespace {

constexpr double scale_rad = 1e-6;

class Deconvolvers : public EveryDeconvolver {
 protected:
  Cleaned run(const CleanProblem& problem, const MinorCycleSettings& settings,
              const RunContext& context = {}) {
    return clean(backend, *deconvolver, problem, settings, context);
  }

  void expect_reference_result(const CleanProblem& problem, const MinorCycleSettings& settings) {
    const Cleaned expected = reference_hogbom(problem, settings);
    const Cleaned cleaned = run(problem, settings);
    EXPECT_EQ(cleaned.result.stop, expected.result.stop);
    EXPECT_EQ(cleaned.result.components, expected.result.components);
    EXPECT_LT(largest_difference(cleaned.model, expected.model), 1e-5);
  }
};

/// A dirty image of zeros, and a PSF of one pixel.
CleanProblem sharp_problem(const ImageGeometry& geometry) {
  CleanProblem problem{HostImage(geometry), HostImage(geometry)};
  problem.psf.at(geometry.centre_x(), geometry.centre_y()) = 1;
  return problem;
}

// Clark differs from Högbom only when a pixel that it has set aside overtakes the active ones, so
// these stop while the sources stand clear of the rest.
TEST_P(Deconvolvers, MatchAPlainLoopAtAnySize) {
  std::mt19937 random(1);
  for (unsigned seed = 0; seed < 12; ++seed) {
    const auto side = [&] { return 1 + static_cast<int>(random() % (seed < 4 ? 6 : 140)); };
    const ImageGeometry geometry{side(), side(), scale_rad};
    SCOPED_TRACE(testing::Message() << geometry.width << " x " << geometry.height);
    expect_reference_result(
        random_problem(geometry, 5, seed),
        {.gain = 0.05 + 0.01 * seed, .max_components = static_cast<int>(random() % 60)});
  }
}

TEST_P(Deconvolvers, MatchAPlainLoopWhereThePsfNeedsSeveralTiles) {
  // Two tiles meet in the main lobe. The sidelobes end within Clark's patch, which makes it exact.
  CleanProblem problem = random_problem({8195, 33, scale_rad}, 4, 7);
  problem.psf = image_of(problem.psf.geometry, [&](int x, int y) {
    return std::abs(x - 4097) < 1000 ? problem.psf.at(x, y) : 0;
  });
  expect_reference_result(problem, {.gain = 0.5, .max_components = 10});
}

TEST_P(Deconvolvers, CleanDeepToTheThresholdAndRepeatExactly) {
  const CleanProblem problem = random_problem({97, 80, scale_rad}, 60, 3);
  const MinorCycleSettings settings{.threshold_jy = 0.005, .max_components = 100000};
  const Cleaned cleaned = run(problem, settings);
  EXPECT_EQ(cleaned.result.stop, MinorCycleStop::threshold);
  EXPECT_GT(cleaned.result.components, 1000);
  EXPECT_LT(largest_magnitude(residual_of(problem, cleaned.model)), 0.0051);
  EXPECT_EQ(largest_difference(run(problem, settings).model, cleaned.model), 0);
}

TEST_P(Deconvolvers, TakeExactlyTheComponentsAllowed) {
  CleanProblem problem = sharp_problem({9, 7, scale_rad});
  problem.dirty.at(8, 0) = -1;
  for (const int allowed : {0, 1, 16, 17, 4097}) {
    const Cleaned cleaned = run(problem, {.gain = 1e-4, .max_components = allowed});
    EXPECT_EQ(cleaned.result.stop, MinorCycleStop::component_limit);
    EXPECT_EQ(cleaned.result.components, allowed);
    EXPECT_NEAR(cleaned.model.at(8, 0), std::pow(1 - 1e-4, allowed) - 1, 1e-5);
  }
}

TEST_P(Deconvolvers, TakeMoreComponentsThanALogHolds) {
  CleanProblem problem = sharp_problem({3, 2, scale_rad});
  problem.dirty.at(2, 1) = 1;
  const Cleaned cleaned = run(problem, {.gain = 1e-5, .max_components = 66000});
  EXPECT_EQ(cleaned.result.components, 66000);
  EXPECT_NEAR(cleaned.model.at(2, 1), 1 - std::pow(1 - 1e-5, 66000), 2e-4);
}

TEST_P(Deconvolvers, MatchAPlainLoopAlongTheLongestSides) {
  for (const ImageGeometry& geometry : {ImageGeometry{65536, 2, 1e-9}, {2, 65536, 1e-9}}) {
    CleanProblem problem = sharp_problem(geometry);
    // Equal peaks, on either side of the middle and at the very end.
    for (const std::size_t at : {5, 65530, 65540, 131071}) problem.dirty.pixels[at] = -1;
    problem.dirty.pixels[100000] = 1.5;
    for (const int components : {4, 6})
      expect_reference_result(problem, {.gain = 0.5, .max_components = components});
  }
}

// The first problem fits a list. In the second, the list has room for the one bright pixel only.
TEST_P(Deconvolvers, TakeOnlyThePixelsThatStartAboveTheThresholdIfAsked) {
  for (const float rest : {0.0F, 1.1F}) {
    CleanProblem problem = sharp_problem({300, 240, scale_rad});
    problem.psf.at(151, 120) = -0.5F;
    std::ranges::fill(problem.dirty.pixels, rest);
    problem.dirty.at(10, 10) = 4;
    problem.dirty.at(11, 10) = 0.9F;
    const auto area = uploaded(backend, image_of(problem.psf.geometry, [&](int x, int y) {
                                 return problem.dirty.at(x, y) > 1;
                               }));
    MinorCycleSettings settings{.gain = 1, .threshold_jy = 1, .max_components = 2};
    EXPECT_NEAR(run(problem, settings).model.at(11, 10), 2.9, 1e-6);
    settings.only_above = [&]() -> const Image& { return *area; };
    const HostImage model = run(problem, settings).model;
    EXPECT_EQ(model.at(11, 10), 0);
    EXPECT_NEAR(sum_of(model), 4 + rest, 1e-6);
  }
}

TEST_P(Deconvolvers, BreakTiesInRowOrder) {
  CleanProblem problem = sharp_problem({300, 240, scale_rad});
  problem.dirty = image_of(problem.psf.geometry, [](int x, int) { return x % 2 == 0 ? -1 : 1; });
  const Cleaned cleaned = run(problem, {.gain = 1, .max_components = 3});
  const HostImage expected = image_of(problem.psf.geometry, [&](int x, int y) {
    return y == 0 && x < 3 ? problem.dirty.at(x, y) : 0;
  });
  EXPECT_EQ(largest_difference(cleaned.model, expected), 0);
}

TEST_P(Deconvolvers, KeepToTheMaskAndTheSky) {
  const ImageGeometry geometry{61, 50, 1 / 25.0};
  const CleanProblem problem = random_problem(geometry, 40, 5);
  HostImage mask(geometry);
  for (std::size_t i = 0; i < mask.pixels.size(); ++i) mask.pixels[i] = i % 61 < 23 ? 1 : 0;
  const auto on_device = uploaded(backend, mask);
  const Cleaned cleaned =
      run(problem, {.threshold_jy = 0.02, .max_components = 100000, .mask = on_device.get()});

  const auto masked = [&](const HostImage& image) {
    return image_of(geometry, [&](int x, int y) { return mask.at(x, y) * image.at(x, y); });
  };
  const HostImage residual = residual_of(problem, cleaned.model);
  EXPECT_EQ(largest_difference(masked(cleaned.model), cleaned.model), 0);
  EXPECT_LT(largest_magnitude(masked(residual)), 0.021);
  EXPECT_GT(largest_magnitude(residual), 0.5);

  const auto empty = backend.make_image(geometry);
  EXPECT_EQ(run(problem, {.max_components = 10, .mask = empty.get()}).result.components, 0);
}

TEST_P(Deconvolvers, ReportDivergence) {
  CleanProblem problem = sharp_problem({16, 16, scale_rad});
  problem.psf.at(7, 8) = problem.psf.at(9, 8) = 1.5;
  problem.dirty.at(8, 8) = 1;
  problem.dirty.at(9, 8) = -1;
  const Cleaned growing = run(problem, {.max_components = 10000});
  EXPECT_EQ(growing.result.stop, MinorCycleStop::diverged);
  EXPECT_LT(growing.result.components, 100);

  problem.dirty.at(3, 3) = NAN;
  const Cleaned not_finite = run(problem, {.max_components = 10000});
  EXPECT_EQ(not_finite.result.stop, MinorCycleStop::diverged);
  EXPECT_EQ(largest_magnitude(not_finite.model), 0);
}

TEST_P(Deconvolvers, StopWhenAsked) {
  // Static, as GCC 12 wrongly warns that a local one is uninitialized.
  static std::stop_source source;
  source.request_stop();
  Observer observer;
  EXPECT_THROW(run(random_problem({40, 40, scale_rad}, 5, 1), {.max_components = 1 << 30},
                   RunContext(observer, source.get_token())),
               Interrupted);
}

TEST_P(Deconvolvers, CrossTheSeamBetweenBindings) {
  // 4,096 of these rows fill the smallest binding.
  CleanProblem problem = sharp_problem({8192, 4099, scale_rad});
  problem.psf.at(4096, 2049 - 2) = 0.5;
  problem.dirty.at(8191, 4097) = 4;
  problem.dirty.at(8191, 4095) = 3;
  const Cleaned cleaned = run(problem, {.gain = 1, .threshold_jy = 0.75, .max_components = 5});
  EXPECT_EQ(cleaned.result.components, 2);
  EXPECT_EQ(cleaned.model.at(8191, 4097), 4);
  EXPECT_EQ(cleaned.model.at(8191, 4095), 1);
}

INSTANTIATE_TEST_SUITE_P(, Deconvolvers, EveryDeconvolver::cases(), EveryDeconvolver::name);

}  // namespace
}  // namespace uvsplat::test
