#include <random>

#include <gmock/gmock.h>

#include "engine/clean/beam_fit.hpp"
#include "engine/clean/restore.hpp"
#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "tests/support/pixels.hpp"

namespace uvsplat::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr double pixel_rad = 1e-11;

Beam beam_in_pixels(double major, double minor, double angle_deg) {
  return {major * pixel_rad, minor * pixel_rad, angle_deg * degree_rad};
}

double gaussian(const Beam& beam, double east_rad, double north_rad) {
  const double angle = beam.position_angle_rad;
  const double along = (east_rad * std::sin(angle) + north_rad * std::cos(angle)) / beam.major_rad;
  const double across = (east_rad * std::cos(angle) - north_rad * std::sin(angle)) / beam.minor_rad;
  return std::pow(0.5, 4 * (along * along + across * across));
}

template <class Function>
HostImage psf_of(int width, int height, Function&& value_at_l_m) {
  const ImageGeometry geometry{width, height, pixel_rad};
  return image_of(geometry,
                  [&](int x, int y) { return value_at_l_m(geometry.l(x), geometry.m(y)); });
}

HostImage psf_of_beam(int width, int height, const Beam& beam) {
  return psf_of(width, height, [&](double l, double m) { return gaussian(beam, l, m); });
}

void expect_near(const Beam& found, const Beam& expected, double tolerance) {
  EXPECT_NEAR(found.major_rad / expected.major_rad, 1, tolerance);
  EXPECT_NEAR(found.minor_rad / expected.minor_rad, 1, tolerance);
  EXPECT_NEAR(std::sin(found.position_angle_rad - expected.position_angle_rad), 0, tolerance);
  EXPECT_GE(found.position_angle_rad, 0);
  EXPECT_LT(found.position_angle_rad, pi);
}

TEST(BeamFit, RecoversGaussiansFromOnePixelWideToVeryElongated) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  for (int trial = 0; trial < 100; ++trial) {
    const double minor = 1.05 * std::pow(8, uniform(random));
    const double major = 1.1 * minor * std::pow(20, uniform(random));
    const double angle_deg = trial < 8 ? 45 * (trial % 4) : 180 * uniform(random);
    SCOPED_TRACE(testing::Message() << major << " x " << minor << " at " << angle_deg);
    const Beam beam = beam_in_pixels(major, minor, angle_deg);
    expect_near(fit_beam(psf_of_beam(100 + trial % 2, 91, beam), {}), beam, 1e-3);
  }
}

TEST(BeamFit, ExtrapolatesALobeLargerThanTheImageAndWarns) {
  Transcript transcript;
  const Beam beam = beam_in_pixels(500, 400, 30);
  expect_near(fit_beam(psf_of_beam(300, 280, beam), RunContext(transcript)), beam, 1e-3);
  EXPECT_THAT(transcript.warnings, ElementsAre(HasSubstr("larger than the image")));
}

TEST(BeamFit, StaysFiniteForAFringeAFlatPsfAndASinglePixel) {
  const Beam fringe =
      fit_beam(psf_of(64, 64, [](double l, double) { return std::cos(0.3 * l / pixel_rad); }), {});
  expect_near(fringe, beam_in_pixels(128, 2 * std::acos(0.5) / 0.3, 0), 0.25);
  const Beam flat = fit_beam(psf_of(64, 64, [](double, double) { return 1; }), {});
  EXPECT_DOUBLE_EQ(flat.minor_rad, 128 * pixel_rad);

  Transcript transcript;
  const Beam point =
      fit_beam(psf_of(64, 64, [](double l, double m) { return l == 0 && m == 0 ? 1 : -0.05; }),
               RunContext(transcript));
  EXPECT_DOUBLE_EQ(point.major_rad, pixel_rad);
  EXPECT_THAT(transcript.warnings, ElementsAre(HasSubstr("--scale")));
  EXPECT_THROW(fit_beam(HostImage({8, 8, pixel_rad}), {}), InputError);
}

TEST(BeamFit, FollowsTheLobeAndNotABroadShoulder) {
  const HostImage psf = psf_of(201, 201, [](double l, double m) {
    return 0.65 * gaussian(beam_in_pixels(6, 4, 70), l, m) +
           0.35 * gaussian(beam_in_pixels(80, 80, 0), l, m);
  });
  const double half_maximum_widths = std::sqrt(std::log2(0.65 / 0.15));
  expect_near(fit_beam(psf, {}),
              beam_in_pixels(6 * half_maximum_widths, 4 * half_maximum_widths, 70), 0.15);
}

/// The root sum of squared errors at some of the pixels, as a share of the image's peak.
double restoring_error(const ImageGeometry& geometry, const Beam& beam, int components) {
  std::mt19937 random(components);
  std::uniform_real_distribution<float> uniform(-1, 2);
  HostImage model(geometry);
  for (int i = 0; i < components; ++i) model.pixels[random() % geometry.pixels()] = uniform(random);
  model.pixels.front() = model.pixels.back() = 1;
  const HostImage residual = image_of(geometry, [&](int, int) { return uniform(random); });
  const HostImage restored = restore(model, residual, beam);

  double error = 0;
  for (std::size_t pixel = 0; pixel < geometry.pixels(); pixel += 37) {
    const auto x = static_cast<int>(pixel % geometry.width);
    const auto y = static_cast<int>(pixel / geometry.width);
    const HostImage responses = image_of(geometry, [&](int from_x, int from_y) {
      const float flux = model.at(from_x, from_y);
      if (flux == 0) return 0.0;
      return flux *
             gaussian(beam, geometry.l(x) - geometry.l(from_x), geometry.m(y) - geometry.m(from_y));
    });
    error += std::pow(residual.at(x, y) + sum_of(responses) - restored.at(x, y), 2);
  }
  return std::sqrt(error) / largest_magnitude(restored);
}

TEST(Restore, MatchesASumOfGaussiansForSparseAndCrowdedModels) {
  for (const Beam& beam :
       {beam_in_pixels(0.6, 0.3, 10), beam_in_pixels(5, 3, 160), beam_in_pixels(40, 1.5, 50),
        beam_in_pixels(30, 20, 100), beam_in_pixels(150, 90, 20), beam_in_pixels(1e9, 1e8, 20)}) {
    for (const int components : {5, 4000}) {
      EXPECT_LT(restoring_error({75, 62, pixel_rad}, beam, components), 3e-5)
          << beam.major_rad / pixel_rad << " pixels, " << components << " components";
    }
  }
}

TEST(Restore, LeavesZerosBeyondTheHorizonAndRefusesABeamOfNoWidth) {
  const ImageGeometry geometry{32, 32, 0.1};
  HostImage model(geometry);
  model.at(25, 16) = 2;
  const HostImage restored = restore(model, HostImage(geometry), {0.5, 0.5, 0});
  EXPECT_EQ(restored.at(25, 16), 2);
  EXPECT_EQ(restored.at(27, 16), 0);
  EXPECT_THROW(restore(model, HostImage(geometry), {0.5, 0, 0}), UsageError);
}

}  // namespace
}  // namespace uvsplat::test
