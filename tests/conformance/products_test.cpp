#include <algorithm>
#include <random>

#include "compute/methods/method_choice.hpp"
#include "compute/vulkan/fourier/row_transform.hpp"
#include "compute/vulkan/vulkan_backend.hpp"
#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

const ImageGeometry geometry{16, 16, 0.008};
constexpr double epsilon = 1e-4;

/// Products at the places of some samples, each with its own values, weights and flags.
class Products {
 public:
  Products(const GridderEntry& gridder, Backend& backend, const SampleSet& places, int count)
      : sets(count, places), backend_(backend) {
    std::minstd_rand random(5);
    std::uniform_real_distribution<float> uniform(-1, 1);
    std::vector<const SampleSet*> pointers;
    for (SampleSet& set : sets) {
      for (SampleChunk& chunk : set) {
        for (std::size_t i = 0; i < chunk.size(); ++i) {
          chunk.weight[i] *= std::max(uniform(random) + 0.5F, 0.0F);
          chunk.value[i] = {uniform(random), uniform(random)};
          if (chunk.weight[i] == 0) chunk.value[i] = 0;
        }
      }
      pointers.push_back(&set);
    }
    OperatorRequest request{&gridder, &backend, geometry, epsilon};
    request.samples = pointers;
    request.extent = measure_extent(places);
    operators = choose_method(request).make({});
  }

  void expect_together(const Values& values, const std::vector<SampleSet>& truth) const {
    std::vector<std::unique_ptr<Image>> owned;
    std::vector<Image*> images;
    while (images.size() < sets.size())
      images.push_back(owned.emplace_back(backend_.make_image(geometry)).get());
    operators->adjoint(values, images, {});
    for (std::size_t i = 0; i < images.size(); ++i)
      EXPECT_LE(dirty_error(backend_.download(*images[i]), truth[i]), epsilon) << "product " << i;
  }

  void expect_alone(int product, const Values& values, const SampleSet& truth) const {
    const auto image = backend_.make_image(geometry);
    operators->adjoint(values, {*image, product}, {});
    EXPECT_LE(dirty_error(backend_.download(*image), truth), epsilon) << "product " << product;
  }

  /// Checks the prediction of a point, and returns the samples less that.
  SampleSet predict(int product, Pixel point) {
    HostImage model(geometry);
    model.at(point.x, point.y) = 0.25;
    const auto image = backend_.make_image(geometry);
    backend_.upload(model, *image);
    const Values values = operators->forward({*image, product}, {});
    less_models -= values;
    const auto predicted = values.download(sets[product], product);
    EXPECT_LE(prediction_error(predicted, model, sets[product]), epsilon);
    SampleSet residual = sets[product];
    int dropped_but_predicted = 0;
    for (std::size_t chunk = 0; chunk < residual.size(); ++chunk) {
      for (std::size_t i = 0; i < residual[chunk].size(); ++i) {
        residual[chunk].value[i] -= predicted[chunk][i];
        if (residual[chunk].weight[i] == 0 && predicted[chunk][i] != Complex{})
          ++dropped_but_predicted;
      }
    }
    EXPECT_EQ(dropped_but_predicted, 0);
    return residual;
  }

  std::vector<SampleSet> sets;
  std::unique_ptr<MeasurementOperator> operators;
  Values less_models = Values::data();  ///< Less all that predict() has predicted.

 private:
  Backend& backend_;
};

TEST_P(Conformance, KeepsEachProductsValuesAndPrediction) {
  Products products(*GetParam().gridder, *backend, in_chunks(filling(geometry, 1).front(), 40), 4);
  products.expect_together(Values::data(), products.sets);
  products.expect_alone(2, Values::data(), products.sets[2]);

  std::vector<SampleSet> ones = products.sets;
  for (SampleSet& set : ones) {
    for (SampleChunk& chunk : set) std::ranges::fill(chunk.value, Complex{1, 0});
  }
  products.expect_together(Values::ones(), ones);

  std::vector<SampleSet> residuals = products.sets;
  residuals[0] = products.predict(0, {3, 10});
  residuals[3] = products.predict(3, {13, 4});
  products.expect_together(products.less_models, residuals);
  products.expect_alone(0, products.less_models, residuals[0]);

  products.operators->rest();
  products.expect_alone(3, products.less_models, residuals[3]);
  for (SampleChunk& chunk : products.sets[3]) {
    for (Complex& value : chunk.value) value *= Complex{0, 2};
  }
  products.operators->reload({});
  products.expect_alone(3, Values::data(), products.sets[3]);
  products.expect_together(Values::data(), products.sets);
}

/// Dense data fill every lane of a subgroup, and with samples of different planes.
TEST_P(Conformance, KeepsFourProductsApartWhereEveryCellIsCrowded) {
  const double limit = geometry.uv_limit();
  for (const double max_w : {0.0, 1000.0}) {
    const Products products(*GetParam().gridder, *backend,
                            {random_samples({500, 8, limit, limit, max_w})}, 4);
    products.expect_together(Values::data(), products.sets);
  }
}

TEST(SharedSprites, ServeAnyNumberOfProductsAndPlanes) {
  const GridderEntry& gridder = find_gridder("raster");
  const double limit = geometry.uv_limit();
  const SampleSet flat{random_samples({100, 3, limit, limit, 0})};
  const SampleSet deep{random_samples({100, 3, limit, limit, 1000})};
  // Enough for several rounds, and for several batches in the strict profile.
  const SampleSet crowded{random_samples({2500, 16, 0.3, 0.3, 0})};
  for (const Profile profile : {Profile::native, Profile::strict}) {
    const auto backend = gridder.start(device_options(profile));
    for (const auto& [places, count] : {std::pair{&flat, 3}, {&deep, 2}, {&crowded, 2}}) {
      SCOPED_TRACE(testing::Message() << profile << ", " << count << " products");
      const Products products(gridder, *backend, *places, count);
      products.expect_together(Values::data(), products.sets);
    }
  }
}

TEST(TransformPlans, OutliveTheirUsersAndServeLikeOnes) {
  VulkanBackend backend(device_options(Profile::native));
  const std::weak_ptr first = RowTransform::shared(backend.device(), {1, 64}, {40, 48});
  EXPECT_EQ(RowTransform::shared(backend.device(), {1, 64}, {44, 48}), first.lock());
  EXPECT_EQ(RowTransform::shared(backend.device(), {2, 64}, {40, 48})->split().length(), 128);
}

}  // namespace
}  // namespace uvsplat::test
