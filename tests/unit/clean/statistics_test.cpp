#include <numeric>
#include <random>

#include "tests/support/cleaning.hpp"
#include "tests/support/pixels.hpp"

namespace uvsplat::test {
namespace {

class Statistics : public testing::TestWithParam<Platform> {
 protected:
  HostImage noise(const ImageGeometry& geometry, float mean) {
    std::normal_distribution<float> normal(mean, 1);
    return image_of(geometry, [&](int, int) { return normal(random); });
  }

  std::unique_ptr<Backend> started = GetParam().start();
  Backend& backend = *started;
  std::mt19937 random{1};
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<double> admitted_values(const HostImage& image, const HostImage& mask) {
  std::vector<double> values;
  for (std::size_t i = 0; i < image.pixels.size(); ++i) {
    if (mask.pixels[i] != 0) values.push_back(image.pixels[i]);
  }
  return values;
}

TEST_P(Statistics, MatchTheHostWithMasksAndHorizons) {
  for (int trial = 0; trial < 12; ++trial) {
    const auto side = [&] { return 3 + static_cast<int>(random() % 150); };
    const ImageGeometry geometry{side(), side(), trial % 3 == 0 ? 1 / 25.0 : 1e-6};
    const bool masked = trial % 2 == 1;
    // A mean far below zero shows up any padding or pixel off the sky that is counted.
    const HostImage image = noise(geometry, trial < 6 ? -10 : 0);
    const HostImage mask = image_of(geometry, [&](int, int) { return masked ? random() % 3 : 1; });
    const auto device_image = uploaded(backend, image);
    const auto device_mask = masked ? uploaded(backend, mask) : nullptr;
    const ImageStatistics found = backend.statistics(*device_image, device_mask.get());

    std::vector<double> values = admitted_values(image, mask);
    const auto count = static_cast<double>(values.size());
    const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    EXPECT_EQ(found.pixels, values.size());
    EXPECT_EQ(found.peak, std::ranges::max(values, {}, [](double one) { return std::abs(one); }));
    EXPECT_EQ(image.at(found.peak_x, found.peak_y), found.peak);
    EXPECT_EQ(found.maximum, std::ranges::max(values));
    EXPECT_NEAR(found.sum / count, std::reduce(values.begin(), values.end()) / count, 1e-5);
    EXPECT_NEAR(found.rms, std::sqrt(squares / count), 1e-5);
    const double centre = median(values);
    for (double& value : values) value = std::abs(value - centre);
    EXPECT_NEAR(backend.robust_noise(*device_image, device_mask.get()), 1.4826 * median(values),
                1e-5);
  }
}

TEST_P(Statistics, ReportPixelsThatAreNotFiniteAndBreakTiesInRowOrder) {
  HostImage image({70, 20, 1e-6});
  image.at(0, 0) = NAN;
  image.at(69, 19) = -INFINITY;
  image.at(9, 4) = -3;
  image.at(33, 4) = image.at(2, 15) = 3;
  const auto device_image = uploaded(backend, image);
  const ImageStatistics found = backend.statistics(*device_image);
  EXPECT_EQ(found.non_finite_pixels, 2);
  EXPECT_EQ(std::tuple(found.peak, found.peak_x, found.peak_y), std::tuple(-3, 9, 4));
  EXPECT_EQ(found.sum, 3);

  const auto empty_mask = backend.make_image(image.geometry);
  EXPECT_EQ(backend.statistics(*device_image, empty_mask.get()).rms, 0);
  EXPECT_EQ(backend.robust_noise(*device_image, empty_mask.get()), 0);
}

TEST_P(Statistics, NoiseOfALargeImageIgnoresSourcesAndRepeats) {
  HostImage image = noise({1500, 1100, 1e-6}, 5);
  for (std::size_t i = 0; i < image.pixels.size(); i += 1000) image.pixels[i] = 1e4;
  const auto device_image = uploaded(backend, image);
  const double sigma = backend.robust_noise(*device_image);
  EXPECT_NEAR(sigma, 1, 0.01);
  EXPECT_EQ(backend.robust_noise(*device_image), sigma);
}

TEST_P(Statistics, MarksAreTheAdmittedPixelsAboveTheThreshold) {
  const ImageGeometry geometry{67, 45, 1 / 30.0};
  const HostImage image = noise(geometry, 0);
  const auto mask = uploaded(backend, image_of(geometry, [](int x, int) { return x > 20; }));
  const auto marks = uploaded(backend, noise(geometry, 0));
  backend.mark_above(*uploaded(backend, image), 0.5, mask.get(), *marks);
  const HostImage expected =
      image_of(geometry, [&](int x, int y) { return x > 20 && std::abs(image.at(x, y)) > 0.5; });
  EXPECT_EQ(largest_difference(backend.download(*marks), expected), 0);
}

INSTANTIATE_TEST_SUITE_P(, Statistics, every_platform(), testing::PrintToStringParamName());

}  // namespace
}  // namespace uvsplat::test
