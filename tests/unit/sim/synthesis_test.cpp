#include <cmath>
#include <random>

#include <gmock/gmock.h>
#include <oneapi/tbb/task_arena.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_image.hpp"
#include "engine/sky/simulator/builtins.hpp"
#include "engine/sky/simulator/direct_sum.hpp"
#include "engine/sky/simulator/simulation.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/files.hpp"
#include "tests/unit/sim/flat_samples.hpp"

namespace uvsplat {
namespace {

using test::FlatSample;
using testing::HasSubstr;

std::vector<FlatSample> observe(const SimulationOptions& options) {
  return test::flat_samples(*open_simulation(options, {}));
}

std::complex<double> fringe(const Uvw& uvw, long double l, long double m) {
  const long double turns = uvw.u * l + uvw.v * m + uvw.w * (std::sqrt(1 - l * l - m * m) - 1);
  return std::polar(1.0, 2 * pi * static_cast<double>(turns - std::round(turns)));
}

TEST(Synthesis, BaselinesFollowTheTextbookEllipse) {
  const test::ScratchFolder folder;
  const double latitude = -0.5;
  const double dec = -0.9;
  const auto samples = observe({.array = folder.write("pair.txt", "300 -400 20\n0 0 0\n"),
                                .latitude_rad = latitude,
                                .dec_rad = dec,
                                .duration_s = 9 * 3600,
                                .times = 9,
                                .frequency_hz = light_speed_m_s,
                                .channels = 1});
  ASSERT_EQ(samples.size(), 9U);
  const double x = 400 * std::sin(latitude) + 20 * std::cos(latitude);
  const double y = 300;
  const double z = -400 * std::cos(latitude) + 20 * std::sin(latitude);
  for (int step = 0; step < 9; ++step) {
    const double hour_angle = (step - 4) * 3600 * 7.2921151467e-5;
    const double meridional = x * std::cos(hour_angle) - y * std::sin(hour_angle);
    EXPECT_NEAR(samples[step].uvw.u, x * std::sin(hour_angle) + y * std::cos(hour_angle), 1e-6);
    EXPECT_NEAR(samples[step].uvw.v, z * std::cos(dec) - meridional * std::sin(dec), 1e-6);
    EXPECT_NEAR(samples[step].uvw.w, z * std::sin(dec) + meridional * std::cos(dec), 1e-6);
  }
  // At transit the local sidereal time, here at 107.62° west, is the right ascension.
  const double sidereal_deg =
      280.46061837 + 360.98564736629 * (samples[4].time_s / 86400 - 51544.5);
  EXPECT_NEAR(std::remainder(sidereal_deg - 107.62 - 150, 360), 0, 1e-3);
}

TEST(DirectSum, PointsMatchTheMeasurementEquation) {
  std::mt19937 random(1);
  const auto spread = [&](double reach) {
    return std::uniform_real_distribution(-reach, reach)(random);
  };
  for (const int channels : {1, 3, 64, 150}) {
    const Band band{1e9, 6e8, channels};
    std::vector<SkyComponent> sky(5);
    for (SkyComponent& source : sky) source = {spread(0.7), spread(0.7), spread(2), spread(2)};
    sky[0].reference_hz = 3e9;
    std::vector<Uvw> rows(37);
    for (Uvw& row : rows) row = {spread(3e3), spread(3e3), spread(3e3)};
    const auto values = sum_sky(sky, rows, band);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double hz = 7e8 + (static_cast<double>(i % channels) + 0.5) * 6e8 / channels;
      const Uvw& row = rows[i / channels];
      const double scale = hz / light_speed_m_s;
      std::complex<double> exact;
      for (const SkyComponent& source : sky) {
        exact += source.flux_jy *
                 std::pow(hz / (&source == sky.data() ? 3e9 : 1e9), source.spectral_index) *
                 fringe({row.u * scale, row.v * scale, row.w * scale}, source.l, source.m);
      }
      ASSERT_LT(std::abs(values[i] - exact), 1e-9) << channels << ' ' << i;
    }
  }
}

TEST(DirectSum, AnOffCentreGaussianEqualsTheSumOfItsPixels) {
  const Beam shape{6e-5, 3e-5, 30 * degree_rad};
  const std::vector<Uvw> rows{{4000, 3000, 5000}, {4000, -3000, 0}, {-2000, 7000, -9000}};
  const auto values = sum_sky(std::vector<SkyComponent>{{0.3, -0.2, 2, 0, 0, shape}}, rows,
                              {light_speed_m_s, 1, 1});
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::complex<double> sum;
    double total = 0;
    for (int i = -40; i <= 40; ++i) {
      for (int j = -40; j <= 40; ++j) {
        const double east = i * 4e-6;
        const double north = j * 4e-6;
        const double along = (east * 0.5 + north * std::sqrt(0.75)) / shape.major_rad;
        const double across = (east * std::sqrt(0.75) - north * 0.5) / shape.minor_rad;
        const double height = std::pow(0.5, 4 * (along * along + across * across));
        sum += height * fringe(rows[row], 0.3 + east, -0.2 + north);
        total += height;
      }
    }
    EXPECT_LT(std::abs(values[row] - 2.0 * sum / total), 1e-4) << row;
  }
}

TEST(Synthesis, AnImageSkyKeepsItsCentreAndOrientation) {
  const test::ScratchFolder folder;
  HostImage image({9, 6, arcsec_rad});
  image.at(1, 5) = 2;
  image.at(0, 0) = NAN;
  ImageHeader header{
      .observation = {.phase_centre = {1, 0.5}, .centre_frequency_hz = 1e9, .bandwidth_hz = 1},
      .unit = "JY/PIXEL"};
  write_fits_image(folder / "model.fits", image, header);
  const SimulationOptions options{.sky = folder / "model.fits", .times = 2, .noise_jy = 0};
  EXPECT_NEAR(open_simulation(options, {})->observation().phase_centre.dec_rad, 0.5, 1e-14);
  for (const FlatSample& sample : observe(options)) {
    ASSERT_LT(std::abs(sample.value - 2.0 * fringe(sample.uvw, 3 * arcsec_rad, 2 * arcsec_rad)),
              1e-6);
  }
  header.unit = "JY/BEAM";
  write_fits_image(folder / "model.fits", image, header);
  EXPECT_THAT(test::message_of<InputError>([&] { observe(options); }), HasSubstr("Jy/pixel"));
}

TEST(Noise, IsGaussianAndIndependentWithMatchingWeights) {
  const auto samples = observe({.sky = "point", .noise_jy = 0.5});
  const auto count = static_cast<double>(samples.size());
  std::complex<double> mean, pseudo_variance, neighbours, previous;
  double variance = 0;
  double fourth = 0;
  for (const FlatSample& sample : samples) {
    const std::complex<double> normal = (sample.value - 1.0) / (0.5 / std::sqrt(2));
    mean += normal / count;
    pseudo_variance += normal * normal / count;
    neighbours += normal * std::conj(previous) / count;
    variance += std::norm(normal) / (2 * count);
    fourth += std::pow(normal.real(), 4) / count;
    previous = normal;
  }
  const double error = 1 / std::sqrt(count);
  EXPECT_LT(std::abs(mean), 4 * error);
  EXPECT_LT(std::abs(pseudo_variance), 8 * error);
  EXPECT_LT(std::abs(neighbours), 6 * error);
  EXPECT_NEAR(variance, 1, 4 * error);
  EXPECT_NEAR(fourth, 3, 40 * error);
  EXPECT_EQ(samples.back().weight, 4 / (0.5 * 0.5));
}

TEST(Noise, DependsOnTheSeedAndNotOnThreadsOrRewinding) {
  const auto source = open_simulation({.times = 20, .seed = 7}, {});
  const SampleChunk threaded = *source->next();
  source->rewind();
  EXPECT_EQ(source->counts().kept, 0U);
  tbb::task_arena(1).execute([&] { EXPECT_TRUE(source->next()->value == threaded.value); });
  EXPECT_NE(open_simulation({.times = 20, .seed = 8}, {})->next()->value[0], threaded.value[0]);
}

TEST(Synthesis, RowsBelowTheHorizonAreFlagged) {
  const auto source = open_simulation(
      {.array = "y27-d", .dec_rad = 0, .duration_s = 24 * 3600, .times = 24, .channels = 1}, {});
  EXPECT_EQ(test::flat_samples(*source).size(), 12U * 351);
  EXPECT_EQ(source->counts()[DropReason::flagged], 12U * 351);
  EXPECT_EQ(source->fraction_read(), 1);
}

TEST(Presets, FitTheirImagesAndTheBenchmarksKeepTheirSize) {
  for (const SimulationPreset& preset : simulation_presets()) {
    const double top_hz = preset.frequency_hz + preset.bandwidth_hz / 2;
    double reach = 0;
    const auto samples = observe({.preset = std::string(preset.name),
                                  .sky = "point",
                                  .frequency_hz = top_hz,
                                  .channels = 1});
    for (const FlatSample& sample : samples)
      reach = std::max({reach, std::abs(sample.uvw.u), std::abs(sample.uvw.v)});
    EXPECT_NEAR(reach * preset.image_scale_rad, 0.3, 0.06) << preset.name;
    if (preset.name == "narrow" || preset.name == "wide") {
      EXPECT_NEAR(static_cast<double>(samples.size() * preset.channels), 8.2e6, 0.15e6);
    }
  }
}

TEST(Presets, EveryBuiltInArraySeesEveryBuiltInSky) {
  for (const Builtin& array : builtin_arrays()) {
    for (const Builtin& sky : builtin_skies()) {
      EXPECT_GE(observe({.array = std::string(array.name),
                         .sky = std::string(sky.name),
                         .times = 1,
                         .channels = 1})
                    .size(),
                66U);
    }
  }
}

TEST(Options, ErrorsNameTheFlag) {
  const std::vector<std::pair<SimulationOptions, std::string>> cases{
      {{.preset = "deep"}, "--preset"},
      {{.array = "vla"}, "--array"},
      {{.sky = "crab"}, "--sky"},
      {{.latitude_rad = 2}, "--latitude"},
      {{.array = "vlbi12", .latitude_rad = 0}, "--latitude"},
      {{.ra_rad = NAN}, "--ra"},
      {{.dec_rad = 1.6}, "--dec"},
      {{.dec_rad = -1.5}, "--dec"},
      {{.duration_s = 0}, "--duration"},
      {{.times = 0}, "--times"},
      {{.frequency_hz = -1}, "--frequency"},
      {{.bandwidth_hz = 3e9}, "--bandwidth"},
      {{.channels = 1LL << 40}, "--channels"},
      {{.noise_jy = -1}, "--noise"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(test::message_of<UsageError>([&] { open_simulation(bad.first, {}); }),
                HasSubstr(bad.second));
  }
}

}  // namespace
}  // namespace uvsplat
