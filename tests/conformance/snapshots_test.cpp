#include <random>

#include <gmock/gmock.h>

#include "compute/methods/method_choice.hpp"
#include "engine/core/error.hpp"
#include "tests/conformance/adjoint.hpp"
#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

/// An array that is `roughness` wavelengths from flat, and whose plane tilts at each of 12 times.
SampleSet tilting(const ImageGeometry& geometry, double roughness, std::uint32_t seed) {
  const double limit = 0.9 * geometry.uv_limit();
  SampleChunk chunk = random_samples({240, 3, limit, limit / 2, roughness, seed});
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const double time = chunk.time_s[row] = static_cast<double>(row % 12);
    Uvw& uvw = chunk.uvw_m[row];
    uvw.w += 0.15 * (time - 5) * uvw.u + 0.5 * std::cos(time / 4) * uvw.v;
  }
  return in_chunks(chunk, 100);
}

struct Snapshots : testing::TestWithParam<std::string> {
  const GridderEntry& gridder = find_gridder(GetParam());
  std::unique_ptr<Backend> backend = gridder.start(device_options(Profile::strict));

  ChosenMethod plan(const ImageGeometry& geometry, const SampleSet& samples, double epsilon,
                    WMethod method = WMethod::snapshots) {
    return choose_method({.gridder = &gridder,
                          .backend = backend.get(),
                          .geometry = geometry,
                          .epsilon = epsilon,
                          .samples = {&samples},
                          .products = {Product::i},
                          .extent = measure_extent(samples)},
                         {method}, {});
  }

  /// Expects both directions to be within epsilon, and each the other's adjoint.
  void check(const ImageGeometry& geometry, const SampleSet& samples, double epsilon) {
    const ChosenMethod method = plan(geometry, samples, epsilon);
    SCOPED_TRACE(method.description);
    const auto operators = method.make({});
    const auto image = backend->make_image(geometry);
    operators->adjoint(Values::data(), *image, {});
    const HostImage dirty = backend->download(*image);
    EXPECT_LE(dirty_error(dirty, samples), epsilon);

    HostImage model(geometry);
    std::mt19937 random(5);
    for (const auto [x, y] : pixels_to_check(geometry))
      model.at(x, y) = geometry.on_sky(x, y) ? std::normal_distribution<float>()(random) : 0;
    backend->upload(model, *image);
    const auto predicted = operators->forward(*image, {}).download(samples);
    EXPECT_LE(prediction_error(predicted, model, samples), epsilon);

    const InnerProducts found = inner_products(*operators, *backend, {&samples, 1}, {&model, 1});
    EXPECT_NEAR(found.on_sky, found.in_samples, 1e-5 * found.norms);
  }
};

TEST_P(Snapshots, MatchTheDirectSumInBothDirections) {
  const ImageGeometry eight_degrees{64, 49, 0.0022};
  check(eight_degrees, tilting(eight_degrees, 30, 1), 1e-4);
  if (gridder.uses_vulkan()) return;
  std::uint32_t seed = 1;
  for (const double epsilon : {1e-2, 1e-3, 2e-5}) {
    for (const ImageGeometry& geometry :
         {eight_degrees, ImageGeometry{33, 40, 1e-11}, ImageGeometry{40, 40, 0.055}}) {
      for (const double roughness : {0.0, 0.1})
        check(geometry, tilting(geometry, roughness * geometry.uv_limit(), ++seed), epsilon);
    }
  }
}

TEST_P(Snapshots, RefuseAnArrayFarFromFlatAndNameAMethodThatWouldDo) {
  const ImageGeometry geometry{64, 64, 0.004};
  EXPECT_THAT([&] { plan(geometry, tilting(geometry, 3000, 1), 1e-3); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("would do")));
}

TEST_P(Snapshots, LeavingWOutErrsAsPredicted) {
  const ImageGeometry geometry{64, 64, 0.001};
  const SampleSet samples{random_samples({500, 3, 400, 400, 20})};
  const ChosenMethod method = plan(geometry, samples, 1e-4, WMethod::none);
  HostImage model(geometry);
  model.at(0, 0) = 1;
  const auto image = backend->make_image(geometry);
  backend->upload(model, *image);
  const auto operators = method.make({});
  const auto predicted = operators->forward(*image, {}).download(samples);
  const double error = prediction_error(predicted, model, samples);
  EXPECT_GT(error, 0.01);
  EXPECT_NEAR(error / method.grid.predicted_error, 1, 0.05);
}

INSTANTIATE_TEST_SUITE_P(Gridders, Snapshots, testing::Values("cpu", "raster"));

}  // namespace
}  // namespace uvsplat::test
