#include <cmath>

#include <gmock/gmock.h>

#include "compute/methods/method_plan.hpp"
#include "engine/core/error.hpp"
#include "engine/sky/beam_patterns.hpp"
#include "tests/conformance/adjoint.hpp"
#include "tests/conformance/gridder_test.hpp"
#include "tests/support/expect_error.hpp"

namespace uvsplat::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr ImageGeometry eight_degrees{48, 40, 8 * degree_rad / 48};

/// Three pointings of an elliptical Gaussian, whose width falls from each channel to the next.
class GaussianBeams final : public BeamPatterns {
 public:
  static constexpr int pointings = 3;

  int count() const override { return 2 * pointings; }
  PatternMap map(const SampleChunk& chunk) const override {
    PatternMap map{{}, {0, 0, pointings}};
    for (std::size_t row = 0; row < chunk.rows(); ++row)
      map.of_row.push_back(static_cast<int>(row % pointings));
    return map;
  }
  /// There its transform has fallen to 1e-5.
  double reach_wavelengths(int pattern) const override { return 4.8 / (2 * pi * sigma(pattern)); }
  void evaluate(int pattern, std::span<const double> l, std::span<const double> m,
                std::span<float> values) const override {
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(at(pattern, l[i % l.size()], m[i / l.size()]));
  }

  static double at(int pattern, double l, double m) {
    const double east = l - 0.03 * (pattern % pointings - 1);
    const double north = m - 0.02 * (pattern % pointings);
    return std::exp(-(east * east + 0.6 * north * north) / (2 * std::pow(sigma(pattern), 2)));
  }

 private:
  static double sigma(int pattern) { return pattern < pointings ? 0.06 : 0.05; }
};

std::vector<Subject> projectors() {
  std::vector<Subject> all;
  for (const GridderEntry& gridder : gridders()) {
    if (!can_project(gridder)) continue;
    all.push_back({&gridder, Profile::native});
    if (gridder.uses_vulkan()) all.push_back({&gridder, Profile::strict});
  }
  return all;
}

/// A request, and the measurement equation summed directly.
class Projection : public testing::TestWithParam<Subject> {
 protected:
  Projection()
      : backend(GetParam().gridder->start(device_options(GetParam().profile))),
        request{.gridder = GetParam().gridder,
                .backend = backend.get(),
                .epsilon = 1e-3,
                .kernel_memory_bytes = 1e9,
                .samples = {&samples}} {}

  void observe(const ImageGeometry& geometry, double max_w, int rows = 60) {
    const double limit = geometry.uv_limit();
    samples = {random_samples({.rows = rows, .max_u = limit, .max_v = limit, .max_w = max_w})};
    request.geometry = geometry;
    request.extent = measure_extent(samples);
  }

  void prepare(const MethodPlan& new_plan) {
    last_forward = {};
    plan = new_plan;
    operators = plan.make({});
  }

  HostImage adjoint(const Values& values = Values::data()) {
    const auto image = backend->make_image(request.geometry);
    operators->adjoint(values, *image, {});
    return backend->download(*image);
  }

  BulkVector<Complex> forward(const HostImage& model) {
    const auto image = backend->make_image(request.geometry);
    backend->upload(model, *image);
    last_forward = operators->forward(*image, {});
    return last_forward.download(samples).front();
  }

  /// Calls visit(sample, its response to the pixel).
  template <class Visitor>
  void for_each_response(int x, int y, Visitor&& visit) const {
    const SampleChunk& chunk = samples.front();
    const PatternMap map = GaussianBeams().map(chunk);
    const double l = request.geometry.l(x);
    const double m = request.geometry.m(y);
    const double n = std::sqrt(1 - l * l - m * m) - 1;
    for_each_sample(chunk, [&](std::size_t i, const Uvw& uvw) {
      const int pattern = map.of_row[i / chunk.channels()] + map.of_channel[i % chunk.channels()];
      visit(i, std::polar(request.beams.empty() ? 1 : GaussianBeams::at(pattern, l, m),
                          2 * pi * (uvw.u * l + uvw.v * m + uvw.w * n)));
    });
  }

  double image_error(const HostImage& image) const {
    const SampleChunk& chunk = samples.front();
    const double total = total_weight(samples);
    double difference = 0;
    double norm = 0;
    for (const Pixel pixel : pixels_to_check(request.geometry)) {
      double sum = 0;
      for_each_response(pixel.x, pixel.y, [&](std::size_t i, std::complex<double> response) {
        sum += chunk.weight[i] * (chunk.exact_value(i) * std::conj(response)).real() / total;
      });
      difference += std::pow(image.at(pixel.x, pixel.y) - sum, 2);
      norm += sum * sum;
    }
    return std::sqrt(difference / norm);
  }

  double source_error(int x, int y) {
    HostImage model(request.geometry);
    model.at(x, y) = 1;
    const BulkVector<Complex> predicted = forward(model);
    double difference = 0;
    double norm = 0;
    for_each_response(x, y, [&](std::size_t i, std::complex<double> response) {
      difference += std::norm(std::complex<double>(predicted[i]) - response);
      norm += std::norm(response);
    });
    return std::sqrt(difference / norm);
  }

  void expect_within(double error) {
    SCOPED_TRACE(plan.description);
    const ImageGeometry& geometry = request.geometry;
    const HostImage dirty = adjoint();
    EXPECT_LE(image_error(dirty), error);
    EXPECT_LE(source_error(0, 0), error);
    EXPECT_LE(source_error(geometry.width - 1, geometry.height / 2), error);

    // With the dirty image as the model, the two inner products are large and do not cancel.
    const InnerProducts found = inner_products(*operators, *backend, {&samples, 1}, {&dirty, 1});
    EXPECT_NEAR(found.in_samples / found.on_sky, 1, 3e-6) << "the adjoint test";
  }

  std::unique_ptr<Backend> backend;
  SampleSet samples;
  OperatorRequest request;
  MethodPlan plan;
  std::unique_ptr<MeasurementOperator> operators;
  Values last_forward;
};

INSTANTIATE_TEST_SUITE_P(Gridders, Projection, testing::ValuesIn(projectors()), name_of);

TEST_P(Projection, MatchesTheDirectSumWithAndWithoutBeams) {
  observe(eight_degrees, 150);
  prepare(plan_projection(request));
  EXPECT_GT(plan.widest_kernel, plan.grid.kernel.support + 3);
  expect_within(1e-3);

  observe(eight_degrees, 20);
  request.beams = {std::make_shared<GaussianBeams>()};
  prepare(plan_projection(request));
  expect_within(1e-3);
}

/// What the gridders share is tested on the rasterizer at its most limited, and on the processor.
class ProjectionBackend : public Projection {};
INSTANTIATE_TEST_SUITE_P(Gridders, ProjectionBackend,
                         testing::Values(Subject{&find_gridder("raster"), Profile::strict},
                                         Subject{&find_gridder("cpu"), Profile::native}),
                         name_of);

TEST_P(ProjectionBackend, StacksWithBeams) {
  observe(eight_degrees, 400);
  request.epsilon = 1e-4;
  request.beams = {std::make_shared<GaussianBeams>()};
  prepare(plan_stacked_a_projection(request));
  EXPECT_GT(plan.grid.planes.count(), 4);
  expect_within(1e-4);
}

TEST_P(ProjectionBackend, TakesKernelsWiderThanAPointOrAGrid) {
  observe(eight_degrees, 5000, 3);
  request.epsilon = 1e-2;
  prepare(plan_projection(request));
  EXPECT_GT(plan.widest_kernel, 64);
  expect_within(1e-2);
}

TEST_P(ProjectionBackend, TakesTinyFieldsAndNoW) {
  observe({5, 3, 1e-9}, 1e8);
  prepare(plan_projection(request));
  expect_within(1e-3);
  observe(eight_degrees, 0);
  prepare(plan_projection(request));
  EXPECT_EQ(plan.widest_kernel, plan.grid.kernel.support);
  expect_within(1e-3);
}

TEST_P(ProjectionBackend, KeepsToThePredictedErrorOfNearestEntries) {
  observe(eight_degrees, 150, 200);
  request.kernel = {.padding = 2, .lookup = KernelLookup::nearest, .oversampling = 8};
  prepare(plan_projection(request));
  expect_within(1.1 * plan.grid.predicted_error);
  EXPECT_GT(source_error(0, 0), 0.7 * plan.grid.predicted_error);
}

TEST_P(ProjectionBackend, RemakesWhatASmallCacheDrops) {
  observe(eight_degrees, 150, 10);
  const double all = plan_projection(request).kernel_bytes;
  request.kernel_memory_bytes = all / 4;
  prepare(plan_projection(request));
  EXPECT_EQ(plan.kernel_bytes, all / 4);
  expect_within(1e-3);
}

TEST_P(ProjectionBackend, ImagesResidualsOfACrowdedCell) {
  request.geometry = eight_degrees;
  samples = {random_samples({.rows = 20000, .max_u = 0.1, .max_v = 0.1, .max_w = 0.1})};
  std::ranges::fill(samples.front().value, Complex{3});
  request.extent = measure_extent(samples);
  prepare(plan_projection(request));
  HostImage model(request.geometry);
  model.at(request.geometry.centre_x(), request.geometry.centre_y()) = 1;
  forward(model);
  const double psf = direct_dirty(samples, request.geometry, {0, 0}) / 3;
  EXPECT_NEAR(adjoint(Values::ones()).at(0, 0), psf, 2e-3);
  EXPECT_NEAR(adjoint(Values::data() - last_forward).at(0, 0), 2 * psf, 4e-3);
}

TEST_P(ProjectionBackend, RefusesWithTheNumbers) {
  const auto planning = [&] { plan_projection(request); };
  observe(eight_degrees, 1000);
  request.epsilon = 1e-4;
  request.kernel_memory_bytes = 2e7;
  EXPECT_THAT(message_of<ResourceError>(planning),
              AllOf(HasSubstr("cells"), HasSubstr("--kernel-memory allows 20 MB"),
                    HasSubstr("it can reach --epsilon 0.0003")));
  request.epsilon = 3e-4;
  EXPECT_LE(plan_projection(request).grid.predicted_error, 3e-4);
  request.kernel.lookup = KernelLookup::analytic;
  EXPECT_THAT(message_of<UsageError>(planning), HasSubstr("--kernel-lookup linear"));
  request.kernel = {};
  observe({64, 64, 1.5 * degree_rad}, 10);
  EXPECT_THAT(message_of<UsageError>(planning), HasSubstr("horizon"));
  request.gridder = &find_gridder("binned");
  EXPECT_THAT(message_of<UsageError>(planning), HasSubstr("raster, atomic, romein, gather, cpu"));
}

}  // namespace
}  // namespace uvsplat::test
