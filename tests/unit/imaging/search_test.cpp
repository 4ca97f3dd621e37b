#include <fstream>
#include <random>

#include <unistd.h>

#include "engine/clean/local_rms.hpp"
#include "engine/ops/search_image.hpp"
#include "jobs/image/clean_steps.hpp"
#include "tests/support/cleaning.hpp"
#include "tests/support/pixels.hpp"

namespace uvsplat::test {
namespace {

/// Its corners are off the sky.
constexpr ImageGeometry geometry{131, 90, 1 / 70.0};

class Search : public testing::TestWithParam<Platform> {
 protected:
  HostImage noise() {
    return image_of(geometry, [&](int, int) { return normal(random); });
  }
  template <class Function>
  double error_of(const Image& image, Function expected) {
    return largest_difference(backend.download(image), image_of(geometry, expected));
  }

  std::unique_ptr<Backend> started = GetParam().start();
  Backend& backend = *started;
  std::mt19937 random{1};
  std::normal_distribution<double> normal;
};

TEST_P(Search, PixelsAreChangedInPlace) {
  const HostImage start = noise();
  const auto image = uploaded(backend, start);
  EXPECT_EQ(backend.pixel(*image, 70, 31), start.at(70, 31));
  backend.apply(PixelOperation::positive, *image, *image, -2);
  backend.thin(*image, 3, 65, 46);
  const std::vector<PixelValue> points{{40, 50, 1}, {41, 60, 5}, {40, 50, 2}};
  backend.add_points(*image, points);
  const auto expected = [&](int x, int y) {
    if (x == 40 && y == 50) return 3.0F;
    if (x == 41 && y == 60) return 5.0F;
    return x % 3 == 2 && y % 3 == 1 ? std::max(-2 * start.at(x, y), 0.0F) : 0;
  };
  EXPECT_EQ(error_of(*image, expected), 0);
  backend.clear(*image);
  EXPECT_EQ(largest_magnitude(backend.download(*image)), 0);
}

TEST_P(Search, ChannelsAreAveragedAndProductsSquared) {
  const std::vector<HostImage> host{noise(), noise(), noise(), noise(), noise()};
  std::vector<std::unique_ptr<Image>> owned;
  std::vector<const Image*> images;
  images.reserve(host.size());
  for (const HostImage& image : host)
    images.push_back(owned.emplace_back(uploaded(backend, image)).get());
  const auto residuals = std::span(images).first(4);
  SearchImage search(backend, {.products = 2, .channel_weights = {0.25, 0.75}});
  const auto expected = [&](int x, int y) {
    const double first = 0.25 * host[0].at(x, y) + 0.75 * host[2].at(x, y);
    const double second = 0.25 * host[1].at(x, y) + 0.75 * host[3].at(x, y);
    return std::copysign(std::hypot(first, second), first) * host[4].at(x, y);
  };
  EXPECT_LT(error_of(search.of(residuals, images[4]), expected), 1e-5);
  EXPECT_NEAR(search.noise(residuals), std::sqrt(2 * 0.625), 0.04);
  EXPECT_EQ(&SearchImage(backend, {}).of(residuals.first(1)), images[0]);
}

TEST_P(Search, TheLocalRmsFollowsTheNoise) {
  const auto sigma = [](int x) { return x < 65 ? 1 : 4; };
  LocalRms local(backend, geometry, 20);
  local.measure(*uploaded(
      backend, image_of(geometry, [&](int x, int y) { return sigma(x) * ((x + y) % 2 * 2 - 1); })));
  const HostImage weight = backend.download(local.weight(0));
  for (const auto& [x, y] : {std::pair(0, 45), {20, 2}, {110, 88}, {130, 45}})
    EXPECT_NEAR(weight.at(x, y), 1.0 / sigma(x), 1e-3);
  // On the step, the mean square is that of both sides.
  EXPECT_NEAR(weight.at(64, 45) + weight.at(65, 45), 2 / std::sqrt(8.5), 0.01);
  EXPECT_EQ(weight.at(0, 0), 0);
  EXPECT_NEAR(backend.pixel(local.weight(2), 130, 45), 0.5, 1e-3);
  local.measure(*backend.make_image(geometry));
  EXPECT_LT(error_of(local.weight(0), [](int, int) { return 1; }), 1e-6);
}

INSTANTIATE_TEST_SUITE_P(, Search, every_platform(), testing::PrintToStringParamName());

TEST(TaylorTerms, RowsWhitenTheHessian) {
  const Matrix hessian{{4, 2}, {2, 10}};
  const Matrix rows = search_rows(hessian).value_or(Matrix());
  const Matrix inverse = inverse_of(hessian).value_or(Matrix());
  const Matrix expected_rows{{1, 0}, {-1 / 3.0, 2 / 3.0}};
  const Matrix expected_inverse{{10 / 36.0, -2 / 36.0}, {-2 / 36.0, 4 / 36.0}};
  for (std::size_t i = 0; i < 4; ++i) {
    EXPECT_NEAR(rows.at(i / 2).at(i % 2), expected_rows[i / 2][i % 2], 1e-15);
    EXPECT_NEAR(inverse.at(i / 2).at(i % 2), expected_inverse[i / 2][i % 2], 1e-15);
  }
  EXPECT_FALSE(search_rows({{1, 0.1}, {0.1, 0.01}}));
  EXPECT_FALSE(inverse_of({{1, 0}, {0, 0}}));
}

TEST(CleanSteps, EveryOptionReadsBack) {
  const std::vector<CleanStep> steps{
      {"clark",
       {.niter = 5,
        .auto_mask_sigma = 4.5,
        .local_rms_beams = 12,
        .negatives = Negatives::stop,
        .multiscale = {true, {0, 5, 12.5}, 0.7, 4, ScaleShape::gaussian}}},
      {"hogbom", {.niter = 1, .negatives = Negatives::skip, .multiscale = {.enabled = true}}}};
  const auto path =
      std::filesystem::path(testing::TempDir()) / ("steps-" + std::to_string(getpid()));
  std::ofstream(path) << format_clean_steps(steps);
  EXPECT_EQ(read_clean_steps(path), steps);
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace uvsplat::test
