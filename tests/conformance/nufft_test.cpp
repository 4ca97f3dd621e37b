#include "compute/nufft/nufft.hpp"

#include <future>
#include <limits>
#include <random>

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "compute/nufft/nufft_choice.hpp"
#include "compute/nufft/plan.hpp"
#include "engine/core/error.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/expect_error.hpp"

namespace uvsplat::test {
namespace {

using Numbers = std::vector<Complex>;
using Exact = std::vector<std::complex<double>>;
using testing::HasSubstr;

Numbers random_numbers(std::size_t count, std::mt19937& random) {
  std::normal_distribution<float> normal;
  Numbers numbers(count);
  for (Complex& number : numbers) number = {normal(random), normal(random)};
  return numbers;
}

double relative_error(std::span<const Complex> found, const Exact& truth) {
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    difference += std::norm(std::complex<double>(found[i]) - truth[i]);
    norm += std::norm(truth[i]);
  }
  return std::sqrt(difference / norm);
}

std::complex<double> dot(const Numbers& a, const Numbers& b) {
  std::complex<double> sum;
  for (std::size_t i = 0; i < a.size(); ++i)
    sum += std::conj(std::complex<double>(a[i])) * std::complex<double>(b[i]);
  return sum;
}

/// Random points, among them some on the grid's seams and some many turns away, and direct sums.
struct Problem {
  Problem(std::vector<int> sides, std::size_t count, std::mt19937& random)
      : shape(std::move(sides)),
        image(random_numbers(static_cast<std::size_t>(nufft::volume(shape)), random)),
        values(random_numbers(count, random)) {
    constexpr std::array awkward{0.0, pi, -pi, 2 * pi, -1e-20, 12345.678, -3e15, 1e300};
    std::uniform_real_distribution angle(-7.0, 7.0);
    for (std::size_t i = 0; i < count * shape.size(); ++i)
      points.push_back(random() % 4 == 0 ? awkward[random() % awkward.size()] : angle(random));
  }

  /// exp(−i k·x) at each pixel.
  Exact fringe(std::size_t point) const {
    Exact wave{1};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::complex<double> step = std::polar(1.0, -points[point * shape.size() + axis]);
      Exact longer;
      for (std::complex<double> value : wave) {
        value *= std::pow(step, -(shape[axis] / 2));
        for (int i = 0; i < shape[axis]; ++i, value *= step) longer.push_back(value);
      }
      wave = std::move(longer);
    }
    return wave;
  }

  /// With `in_corner`, also for a source where the error is largest.
  void expect_exact(const NufftOptions& options, const gpu::DeviceOptions& device,
                    bool in_corner = true) const {
    const auto [transform, description, fall_back] = start_nufft(points, shape, options, device);
    SCOPED_TRACE(nufft::describe(shape) + " pixels, " + description);
    Exact true_image(image.size()), true_values(values.size()), from_corner;
    for (std::size_t point = 0; point < values.size(); ++point) {
      const Exact wave = fringe(point);
      for (std::size_t pixel = 0; pixel < wave.size(); ++pixel) {
        true_values[point] += std::complex<double>(image[pixel]) * wave[pixel];
        true_image[pixel] += std::complex<double>(values[point]) * std::conj(wave[pixel]);
      }
      from_corner.push_back(wave.front());
    }
    Numbers found_image(image.size(), 7), found_values(values.size(), 7);
    // A call with numbers that are not finite must leave nothing behind.
    const Numbers spoilt(values.size(), std::numeric_limits<float>::quiet_NaN());
    transform->adjoint(spoilt.data(), found_image.data(), {});
    EXPECT_TRUE(std::isnan(found_image.front().real()));

    transform->forward(image.data(), found_values.data(), {});
    transform->adjoint(values.data(), found_image.data(), {});
    EXPECT_LE(relative_error(found_values, true_values), options.epsilon);
    EXPECT_LE(relative_error(found_image, true_image), options.epsilon);
    // Only rounding, which the correction magnifies, keeps the two from being exact adjoints.
    const double size = std::sqrt(std::abs(dot(values, values) * dot(found_values, found_values)));
    EXPECT_LE(std::abs(dot(values, found_values) - dot(found_image, image)) / size,
              std::clamp(options.epsilon / 10, 1e-7, 1e-5));
    if (!in_corner) return;
    Numbers corner(image.size());
    corner.front() = 1;
    transform->forward(corner.data(), found_values.data(), {});
    EXPECT_LE(relative_error(found_values, from_corner), options.epsilon) << "in the corner";
  }

  std::vector<int> shape;
  Numbers image;
  Numbers values;
  std::vector<double> points;
};

TEST(Nufft, MatchesTheDirectSumWithEachInstructionSet) {
  std::mt19937 random(1);
  for (const std::int64_t target : {HWY_AVX3, HWY_AVX2, HWY_SSE4, HWY_NEON, HWY_EMU128}) {
    if ((hwy::SupportedTargets() & target) == 0 && target != HWY_EMU128) continue;
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (int trial = 0; trial < 24; ++trial) {
      std::vector<int> shape(2 + trial % 2);
      for (int& side : shape) side = 1 + random() % (random() % 4 == 0 ? 3 : trial % 2 ? 24 : 90);
      const NufftOptions options{
          .epsilon = std::array{1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7}[trial / 4],
          .gridder = "cpu",
          .kernel = std::array{"", "kb", "pswf"}[random() % 3],
          .padding = std::array{0.0, 0.0, 1.5, 2.0}[random() % 4]};
      Problem(shape, 60, random).expect_exact(options, {});
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(Nufft, KaiserBesselWorksAtLowPadding) {
  std::mt19937 random(2);
  NufftOptions options{.gridder = "cpu", .kernel = "kaiser-bessel", .padding = 1.25};
  Problem({64, 51}, 100, random).expect_exact(options, {});
  Problem({64, 12, 25}, 40, random).expect_exact(options, {});
  EXPECT_THAT(Nufft({}, {64, 128}, options).describe(),
              testing::AllOf(HasSubstr("kaiser-bessel"), HasSubstr("80 x 160")));
  options.gridder = "raster";
  // At this padding, floats keep the epsilon for a whole image, and say that corners may miss it.
  EXPECT_THAT(Nufft(std::vector(2, 0.0), {51, 51}, options).describe(),
              HasSubstr("in the corners"));
  Problem({51, 6, 51}, 40, random).expect_exact(options, device_options(Profile::native), false);
}

class NufftOnDevice : public testing::TestWithParam<std::tuple<std::string, Profile>> {};

TEST_P(NufftOnDevice, MatchesTheDirectSum) {
  const auto& [gridder, profile] = GetParam();
  std::mt19937 random(gridder.front() + static_cast<int>(profile));
  const auto side = [&](int most) { return 1 + static_cast<int>(random() % most); };
  const NufftOptions options{.epsilon = gridder == "raster" ? 1e-5 : 1e-4, .gridder = gridder};
  Problem({side(70), side(70)}, 200, random).expect_exact(options, device_options(profile));
  Problem({side(20), side(20), side(20)}, 40, random)
      .expect_exact(options, device_options(profile));
}

INSTANTIATE_TEST_SUITE_P(
    Gridders, NufftOnDevice,
    testing::Values(std::tuple("raster", Profile::strict), std::tuple("binned", Profile::strict),
                    std::tuple("gather", Profile::strict), std::tuple("atomic", Profile::native)),
    [](const auto& subject) {
      return std::get<0>(subject.param) + "_" + testing::PrintToString(std::get<1>(subject.param));
    });

TEST(Nufft, ManyPointsInOnePlaceKeepTheirDigitsWhateverTheThreads) {
  std::mt19937 random(3);
  constexpr int copies = 200'000;
  const Problem one({9, 10, 11}, 1, random);
  std::vector<double> points;
  for (int i = 0; i < copies; ++i)
    points.insert(points.end(), one.points.begin(), one.points.end());
  Exact truth = one.fringe(0);
  for (auto& pixel : truth) pixel = std::conj(pixel) * double{copies};
  std::array<Numbers, 2> images{one.image, one.image};
  for (const int threads : {0, 1}) {
    Nufft(points, one.shape, {.epsilon = 1e-5, .gridder = "cpu", .threads = threads})
        .adjoint(Numbers(copies, 1), images[threads]);
  }
  EXPECT_LE(relative_error(images[0], truth), 1e-5);
  EXPECT_TRUE(images[0] == images[1]);
}

TEST(Nufft, BatchesFromTwoThreadsMatchSingleTransforms) {
  const auto run = [](int seed) {
    std::mt19937 random(seed);
    const Problem problem({40 + seed, 33}, 5000, random);
    const std::size_t pixels = problem.image.size();
    Nufft nufft(problem.points, problem.shape, {.gridder = "cpu"});
    const Numbers images = random_numbers(9 * pixels, random);
    Numbers values(9 * nufft.points()), back(images.size());
    nufft.forward(images, values);
    nufft.adjoint(values, back);
    Numbers last_values(nufft.points()), last_back(pixels);
    nufft.forward(std::span(images).last(pixels), last_values);
    nufft.adjoint(last_values, last_back);
    EXPECT_TRUE(std::ranges::equal(std::span(back).last(pixels), last_back));
    return back;
  };
  auto other = std::async(std::launch::async, run, 1);
  const Numbers mine = run(2);
  EXPECT_TRUE(other.get() == run(1));
  EXPECT_TRUE(mine == run(2));
}

TEST(Nufft, NoPointsGiveAnEmptyImage) {
  for (const char* gridder : {"auto", "raster"}) {
    Nufft nufft({}, {3, 2, 5}, {.gridder = gridder});
    Numbers images(60, 1);
    nufft.forward(images, {});
    nufft.adjoint({}, images);
    EXPECT_THAT(images, testing::Each(Complex{}));
  }
}

TEST(Nufft, BadArgumentsAreNamed) {
  const auto refusal = [](const std::vector<double>& points, const std::vector<int>& shape,
                          const NufftOptions& options = {}) {
    return message_of<UsageError>([&] { return Nufft(points, shape, options); });
  };
  constexpr double infinity = std::numeric_limits<double>::infinity();
  EXPECT_THAT(refusal({0, 0, 0}, {4, 4}), HasSubstr("points has 3"));
  EXPECT_THAT(refusal({0, 0, 0, infinity}, {4, 4}), HasSubstr("coordinate 1 of point 1"));
  EXPECT_THAT(refusal({std::nan(""), 0}, {4, 4}), HasSubstr("points must be finite"));
  for (const std::vector<int>& shape : {std::vector{4}, {4, 4, 4, 4}, {4, 0}, {-4, -4}, {1, 70000}})
    EXPECT_THAT(refusal({}, shape), HasSubstr("shape"));
  for (const double epsilon : {0.0, 1e-9, 0.5, std::nan("")})
    EXPECT_THAT(refusal({}, {4, 4}, {.epsilon = epsilon}), HasSubstr("epsilon"));
  EXPECT_THAT(refusal({}, {4, 4}, {.epsilon = 1e-6, .gridder = "raster"}), HasSubstr("epsilon"));
  EXPECT_THAT(refusal({}, {4, 4}, {.gridder = "direct"}), HasSubstr("gridder must be"));
  EXPECT_THAT(refusal({}, {4, 4}, {.kernel = "round"}), HasSubstr("kernel"));
  EXPECT_THAT(refusal({}, {4, 4}, {.kernel = "box"}), HasSubstr("out of reach"));
  EXPECT_THAT(refusal({}, {64, 64}, {.padding = 1}), HasSubstr("out of reach"));
  EXPECT_THAT(refusal({}, {4, 4}, {.padding = 0.5}), HasSubstr("padding"));
  EXPECT_THAT(refusal({}, {4, 4}, {.threads = -1}), HasSubstr("threads"));

  Nufft nufft(std::vector{0.1, 0.2}, {4, 4});
  Numbers images(32), ragged(17), values(2), too_few(1);
  EXPECT_THAT(message_of<UsageError>([&] { nufft.forward(ragged, values); }),
              HasSubstr("images has 17"));
  EXPECT_THAT(message_of<UsageError>([&] { nufft.adjoint(too_few, images); }),
              HasSubstr("values has 1"));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(nufft.forward(images, values, stop.get_token()), Interrupted);
  EXPECT_THROW(nufft.adjoint(values, images, stop.get_token()), Interrupted);
}

TEST(Nufft, GridsThatCannotFitAreRefusedWithTheirSizes) {
  EXPECT_THAT(message_of<ResourceError>([] { return Nufft({}, {30000, 30000, 30000}); }),
              HasSubstr("30000 x 30000 x 30000 needs"));
  EXPECT_THAT(message_of<ResourceError>([] {
                start_nufft(std::vector(3, 0.0), {512, 512, 256},
                            {.gridder = "raster", .padding = 4}, device_options(Profile::strict));
              }),
              HasSubstr("2048 x 2048 x 1024 cells needs"));
}

}  // namespace
}  // namespace uvsplat::test
