#include <algorithm>
#include <cmath>

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "tests/conformance/adjoint.hpp"
#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

const ImageGeometry geometry{64, 64, 0.004};

TEST_P(Conformance, ForwardIsTheAdjointOfTheAdjoint) {
  // At a loose epsilon, so that the two agree only if they make the same approximation.
  for (const double max_w : {0.0, 10.0, 1000.0}) {
    prepare(geometry, filling(geometry, max_w), 1e-2);
    const HostImage model = random_image(geometry);
    const InnerProducts found = inner_products(*measurement, *backend, {&samples, 1}, {&model, 1});
    EXPECT_NEAR(found.on_sky, found.in_samples, 1e-6 * found.norms);
  }
}

TEST_P(Conformance, RepeatsBitForBit) {
  const SampleSet crowded{random_samples({2000, 16, 20, 20, 300})};
  const HostImage model = random_image(geometry);
  prepare(geometry, crowded);
  const HostImage dirty = adjoint();
  const auto predicted = forward(model);
  adjoint(Values::ones());
  expect_same(adjoint(), dirty);
  prepare(geometry, crowded);
  EXPECT_TRUE(forward(model) == predicted);
  expect_same(adjoint(), dirty);
}

TEST_P(Conformance, MakesThePsf) {
  prepare(geometry, filling(geometry, 300));
  SampleSet ones = samples;
  std::ranges::fill(ones.front().value, Complex{1, 0});
  const HostImage psf = adjoint(Values::ones());
  EXPECT_LE(dirty_error(psf, ones), 1e-4);
  EXPECT_NEAR(psf.at(32, 32), 1, 1e-4);
}

TEST_P(Conformance, MakesThePsfAlongsideTheImage) {
  for (const double max_w : {0.0, 0.1, 300.0}) {
    prepare(geometry, filling(geometry, max_w));
    const auto dirty = backend->make_image(geometry);
    const auto psf = backend->make_image(geometry);
    measurement->dirty_and_psf(*dirty, *psf, {});
    SampleSet ones = samples;
    std::ranges::fill(ones.front().value, Complex{1, 0});
    EXPECT_LE(dirty_error(backend->download(*dirty), samples), 1e-4) << describe(plan);
    EXPECT_LE(dirty_error(backend->download(*psf), ones), 1e-4) << describe(plan);
  }
}

TEST_P(Conformance, DoesNotDependOnTheThreads) {
  // The direct sum pays for every pixel, and this many already make it 64 tasks.
  const int shrink = GetParam().gridder->has_kernel ? 1 : 3;
  const ImageGeometry large{300 / shrink, 200 / shrink, 0.001};
  SampleSet dense_core = in_chunks(random_samples({4000, 16, 20, 20, 30}), 500);
  dense_core.push_back(filling(large, 300, 3000).front());
  const HostImage model = random_image(large);
  const auto run_on = [&](int threads) {
    const ThreadLimit limit(threads);
    prepare(large, dense_core);
    return std::pair(adjoint(), forward(model));
  };
  const auto [dirty, predicted] = run_on(1);
  const auto [dirty_on_all, predicted_on_all] = run_on(0);
  expect_same(dirty_on_all, dirty);
  EXPECT_TRUE(predicted_on_all == predicted);
}

TEST_P(Conformance, SubtractsTheModelFromTheData) {
  prepare(geometry, filling(geometry, 300));
  HostImage model(geometry);
  model.at(20, 45) = 1;
  const auto predicted = forward(model);
  ASSERT_LE(prediction_error(predicted, model, samples), 1e-4);
  SampleSet residual = samples;
  std::ranges::transform(samples.front().value, predicted.front(), residual.front().value.begin(),
                         std::minus());
  EXPECT_LE(dirty_error(adjoint(Values::data() - last_forward), residual), 1e-4);
}

TEST_P(Conformance, TakesUpNewWeightsWithoutANewPlan) {
  prepare(geometry, filling(geometry, 300));
  adjoint(Values::ones());
  SampleChunk& chunk = samples.front();
  for (std::size_t i = 0; i < chunk.size(); ++i) chunk.weight[i] *= static_cast<float>(i % 3);
  measurement->reload({});
  EXPECT_LE(dirty_error(adjoint(), samples), 1e-4);
}

TEST_P(Conformance, StopsWhenAskedAndThenGoesOn) {
  prepare(geometry, filling(geometry, 300));
  Observer silent;
  const std::stop_source stop;
  stop.request_stop();
  const auto image = backend->make_image(geometry);
  EXPECT_THROW(measurement->adjoint(Values::ones(), *image, RunContext(silent, stop.get_token())),
               Interrupted);
  EXPECT_LE(dirty_error(adjoint(), samples), 1e-4);
}

}  // namespace
}  // namespace uvsplat::test
