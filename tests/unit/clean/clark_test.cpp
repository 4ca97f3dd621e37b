#include "compute/vulkan/clean/deconvolvers.hpp"
#include "compute/vulkan/clean/minor_primitives.hpp"
#include "engine/clean/minor/general_clean.hpp"
#include "tests/support/cleaning.hpp"
#include "tests/support/pixels.hpp"
#include "tests/unit/clean/reference.hpp"

namespace uvsplat::test {
namespace {

/// Small lists and patches make a small image behave as a large one does.
class Clark : public testing::TestWithParam<Profile> {
 protected:
  Cleaned run(const ClarkTuning& tuning, double threshold_jy) {
    const auto clark = minor::make_general_clean(
        backend, make_minor_primitives(backend), minor::Round::bright_pixels,
        std::bind_front(run_tuned_clark, std::ref(backend), tuning));
    return clean(backend, *clark, problem,
                 {.threshold_jy = threshold_jy, .max_components = 100000});
  }

  VulkanBackend backend{device_options(GetParam())};
  CleanProblem problem = random_problem({90, 71, 1e-6}, 20, 2);
};

TEST_P(Clark, MakesUpForItsPatchAndItsListWithTheWholePsf) {
  const double flux_jy =
      sum_of(reference_hogbom(problem, {.threshold_jy = 0.01, .max_components = 100000}).model);
  for (const ClarkTuning& tuning :
       {ClarkTuning{.small_patch_side = 1, .large_patch_side = 3}, {.listed_pixels = 25}}) {
    const Cleaned cleaned = run(tuning, 0.01);
    EXPECT_EQ(cleaned.result.stop, MinorCycleStop::threshold);
    EXPECT_LT(largest_magnitude(residual_of(problem, cleaned.model)), 0.02);
    EXPECT_NEAR(sum_of(cleaned.model), flux_jy, 0.1);
  }
}

TEST_P(Clark, AsksForAResidualAtTheExteriorSidelobe) {
  problem.psf = HostImage(problem.psf.geometry);
  problem.dirty = problem.psf;
  problem.psf.at(45, 35) = 1;
  problem.psf.at(50, 35) = -0.3F;
  problem.dirty.at(10, 10) = 1;
  const Cleaned cleaned =
      run({.small_patch_side = 3, .large_patch_side = 9, .max_subtractions = 0}, 0.01);
  EXPECT_EQ(cleaned.result.stop, MinorCycleStop::needs_residual);
  EXPECT_EQ(cleaned.result.components, std::ceil(std::log(0.3) / std::log(0.9)));

  const Cleaned covered =
      run({.small_patch_side = 3, .large_patch_side = 11, .max_subtractions = 0}, 0.01);
  EXPECT_EQ(covered.result.stop, MinorCycleStop::threshold);
}

INSTANTIATE_TEST_SUITE_P(, Clark, testing::Values(Profile::native, Profile::strict),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace uvsplat::test
