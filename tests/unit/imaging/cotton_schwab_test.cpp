#include "engine/clean/cotton_schwab.hpp"

#include <gmock/gmock.h>

#include "tests/support/cleaning.hpp"
#include "tests/unit/imaging/direct_sum.hpp"

namespace uvsplat::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr ImageGeometry geometry{41, 32, 1e-6};

HostImage three_sources() {
  HostImage sky(geometry);
  sky.at(20, 16) = 1;
  sky.at(5, 25) = 0.5;
  sky.at(33, 7) = -0.25;
  return sky;
}

class MajorCycles : public EveryDeconvolver {
 protected:
  void observe(int samples = 400, double noise_jy = 0, const HostImage& sky = three_sources()) {
    measurement = std::make_unique<DirectSum>(backend, sky, samples, noise_jy);
    measurement->adjoint(DirectSum::Imaged::ones, *psf);
    measurement->adjoint(DirectSum::Imaged::data, *residual);
    backend.upload(HostImage(geometry), *model);
  }

  CottonSchwab driver(const CleanSettings& settings, const Image* mask = nullptr) {
    CleanSet set;
    set.planes.push_back({*psf, *residual, *model});
    set.update_residuals = [this](const RunContext&) {
      measurement->major_cycle(*model, *residual);
    };
    return {backend, set, *deconvolver, settings, mask};
  }

  void expect_residual_of_the_model(const CottonSchwab& cleaning) {
    const HostImage expected = measurement->residual_of(backend.download(*model));
    EXPECT_EQ(largest_difference(backend.download(*residual), expected), 0);
    EXPECT_EQ(std::abs(cleaning.current().peak_jy), largest_magnitude(expected));
  }

  Transcript transcript;
  RunContext context{transcript};
  std::unique_ptr<DirectSum> measurement;
  std::unique_ptr<Image> psf = backend.make_image(geometry);
  std::unique_ptr<Image> residual = backend.make_image(geometry);
  std::unique_ptr<Image> model = backend.make_image(geometry);
};

TEST_P(MajorCycles, RecoverTheSkyOneStepAtATime) {
  observe();
  CottonSchwab cleaning = driver({.niter = 10000, .threshold_jy = 1e-5});
  ASSERT_TRUE(cleaning.step(context));
  EXPECT_FALSE(cleaning.stop());
  EXPECT_NEAR(std::abs(cleaning.current().peak_jy / cleaning.history()[0].peak_jy), 0.2, 0.03);
  EXPECT_THAT(transcript.notices, ElementsAre(HasSubstr("Major cycle 1: ")));
  EXPECT_THAT(transcript.stages, ElementsAre("minor cycles"));

  EXPECT_EQ(cleaning.run(context), CleanStop::threshold);
  EXPECT_FALSE(cleaning.step(context));
  EXPECT_THAT(transcript.notices.back(), HasSubstr(describe(CleanStop::threshold)));
  EXPECT_LT(largest_difference(backend.download(*model), three_sources()), 1e-3);
  EXPECT_NEAR(cleaning.current().model_flux_jy, 1.25, 1e-3);
  EXPECT_LE(std::abs(cleaning.current().peak_jy), 1.01e-5);
  expect_residual_of_the_model(cleaning);
}

TEST_P(MajorCycles, KeepToTheirLimits) {
  observe();
  EXPECT_EQ(driver({.niter = 0}).run(context), CleanStop::iteration_limit);
  EXPECT_EQ(measurement->forward_calls, 0);

  CottonSchwab by_components = driver({.niter = 77});
  EXPECT_EQ(by_components.run(context), CleanStop::iteration_limit);
  EXPECT_EQ(by_components.current().components, 77);
  expect_residual_of_the_model(by_components);

  CottonSchwab continued = driver({.niter = 10000, .nmiter = 2});
  EXPECT_EQ(continued.run(context), CleanStop::major_cycle_limit);
  EXPECT_EQ(continued.current().cycle, 2);
  EXPECT_LT(continued.current().rms_jy, by_components.current().rms_jy / 10);

  observe();
  CottonSchwab in_one_go = driver({.niter = 10000, .mgain = 1, .threshold_jy = 0.05});
  EXPECT_EQ(in_one_go.run(context), CleanStop::threshold);
  EXPECT_EQ(measurement->forward_calls, 1);
  expect_residual_of_the_model(in_one_go);
}

TEST_P(MajorCycles, FollowTheNoiseDownAndKeepToTheMask) {
  observe(400, 0.02);
  const double image_noise_jy = 0.02 / std::sqrt(400);
  CottonSchwab cleaning = driver({.niter = 10000, .auto_threshold_sigma = 4});
  EXPECT_EQ(cleaning.run(context), CleanStop::noise_threshold);
  EXPECT_GT(cleaning.history()[0].noise_jy, 20 * image_noise_jy);
  EXPECT_NEAR(cleaning.current().noise_jy, image_noise_jy, 0.2 * image_noise_jy);

  observe();
  const auto mask = uploaded(backend, image_of(geometry, [](int x, int) { return x > 10; }));
  EXPECT_EQ(driver({.niter = 10000, .threshold_jy = 0.1}, mask.get()).run(context),
            CleanStop::threshold);
  EXPECT_EQ(backend.download(*model).at(5, 25), 0);
  EXPECT_NEAR(backend.download(*residual).at(5, 25), 0.5, 0.05);
}

TEST_P(MajorCycles, KeepTheBestModelWhenTheyDiverge) {
  observe();
  CottonSchwab cleaning = driver({.niter = 500});
  ASSERT_TRUE(cleaning.step(context));
  const HostImage best = backend.download(*model);
  measurement->prediction_gain = 30;
  EXPECT_EQ(cleaning.run(context), CleanStop::diverged);
  EXPECT_EQ(cleaning.current().cycle, 1);
  EXPECT_EQ(largest_difference(backend.download(*model), best), 0);
  EXPECT_EQ(largest_difference(backend.download(*residual), measurement->residual_of(best)), 0);
  EXPECT_THAT(transcript.warnings, ElementsAre(HasSubstr("--mgain")));
}

TEST_P(MajorCycles, StopWhenTheResidualNoLongerFalls) {
  observe();
  measurement->prediction_gain = 0;
  CottonSchwab cleaning = driver({.niter = 100000, .nmiter = 0});
  EXPECT_EQ(cleaning.run(context), CleanStop::no_progress);
  EXPECT_EQ(largest_magnitude(backend.download(*model)), 0);
}

TEST_P(MajorCycles, RecoverFromSidelobesThatThePsfImageCutsOff) {
  observe(8, 0.01);
  CottonSchwab cleaning = driver({.niter = 5000, .mgain = 1});
  EXPECT_NE(cleaning.run(context), CleanStop::diverged);
  EXPECT_THAT(transcript.notices, testing::Contains(HasSubstr("trying again")));
  EXPECT_LT(cleaning.current().rms_jy, cleaning.history()[0].rms_jy / 100);
  expect_residual_of_the_model(cleaning);
}

TEST_P(MajorCycles, DoNotCountResidualsThatTheDeconvolverAsksFor) {
  /// Stops every ten components, as Clark does when its list runs out.
  struct ShortWinded : Deconvolver {
    explicit ShortWinded(std::unique_ptr<Deconvolver> wrapped) : inner(std::move(wrapped)) {}
    MinorCycleResult run(std::span<const CleanPlane> planes, const MinorCycleSettings& settings,
                         const RunContext& run_context) override {
      MinorCycleSettings brief = settings;
      brief.max_components = 10;
      MinorCycleResult result = inner->run(planes, brief, run_context);
      if (result.stop == MinorCycleStop::component_limit) {
        result.stop = MinorCycleStop::needs_residual;
      }
      return result;
    }
    std::unique_ptr<Deconvolver> inner;
  };
  deconvolver = std::make_unique<ShortWinded>(std::move(deconvolver));
  observe();
  CottonSchwab cleaning = driver({.niter = 10000, .nmiter = 1, .mgain = 1, .threshold_jy = 0.01});
  EXPECT_EQ(cleaning.run(context), CleanStop::threshold);
  EXPECT_EQ(cleaning.history().size(), 2);
  EXPECT_GT(measurement->forward_calls, 5);
}

INSTANTIATE_TEST_SUITE_P(, MajorCycles, EveryDeconvolver::cases(), EveryDeconvolver::name);

}  // namespace
}  // namespace uvsplat::test
