#include <random>

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "compute/methods/method_plan.hpp"
#include "engine/core/error.hpp"
#include "engine/sky/beam_patterns.hpp"
#include "engine/sky/jones_screens.hpp"
#include "tests/conformance/adjoint.hpp"
#include "tests/support/cleaning.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/synthetic.hpp"

namespace uvsplat::test {
namespace {

using Exact = std::complex<double>;
using testing::HasSubstr;

constexpr double epsilon = 1e-4;
/// 8° across.
const ImageGeometry wide{48, 40, 8 * degree_rad / 48};
constexpr int antennas = 4;
constexpr int times = 3;

SampleSet filling(const ImageGeometry& geometry, double max_w, int rows, int channels) {
  const double limit = geometry.uv_limit();
  SampleSet samples = in_chunks(random_samples({rows, channels, limit, limit, max_w}), 70);
  for (SampleChunk& chunk : samples) {
    for (int row = 0; row < std::ssize(chunk.uvw_m); ++row) {
      chunk.antenna1[row] = row % antennas;
      chunk.antenna2[row] = (row + 1 + row % 3) % antennas;
      chunk.time_s[row] = 10 * (row % 5) / 2.0 - 1;
    }
  }
  return samples;
}

HostImage points(const ImageGeometry& geometry, int seed = 0) {
  HostImage model(geometry);
  model.at(0, 0) = 1;
  model.at(geometry.width - 1, 3 + seed) = -0.5;
  model.at(geometry.width / 3 + seed, geometry.height / 2) = 0.7F;
  return model;
}

class Idg : public testing::TestWithParam<Platform> {
 protected:
  OperatorRequest request_for(const ImageGeometry& geometry, std::span<const SampleSet> sets) {
    OperatorRequest request{&find_gridder(GetParam().gridder), backend.get(), geometry, epsilon};
    for (const SampleSet& set : sets) {
      request.products.push_back(static_cast<Product>(request.samples.size()));
      request.samples.push_back(&set);
      request.extent += measure_extent(set);
    }
    return request;
  }

  HostImage adjoint(MeasurementOperator& measurement, const ImageGeometry& geometry,
                    const Values& values = Values::data()) {
    const auto image = uploaded(*backend, points(geometry));
    measurement.adjoint(values, *image, {});
    return backend->download(*image);
  }

  void expect_exact(const ImageGeometry& geometry, const SampleSet& samples) {
    const MethodPlan plan = plan_idg(request_for(geometry, {&samples, 1}));
    SCOPED_TRACE(plan.description);
    const auto operators = plan.make({});
    MeasurementOperator& measurement = *operators;
    const HostImage dirty = adjoint(measurement, geometry);
    EXPECT_LE(dirty_error(dirty, samples), epsilon);

    HostImage model(geometry);
    model.at(0, 0) = 1;
    Values predicted = measurement.forward(*uploaded(*backend, model), {});
    EXPECT_LE(prediction_error(predicted.download(samples), model, samples), epsilon);

    model = points(geometry);
    const InnerProducts found = inner_products(measurement, *backend, {&samples, 1}, {&model, 1});
    const double rms = backend->statistics(*uploaded(*backend, dirty)).rms;
    EXPECT_NEAR(found.on_sky, found.in_samples, epsilon * rms);
    predicted = measurement.forward(*uploaded(*backend, model), {});
    const auto prediction = predicted.download(samples);
    SampleSet residual = samples;
    for (std::size_t c = 0; c < samples.size(); ++c) {
      for (std::size_t i = 0; i < samples[c].size(); ++i) residual[c].value[i] -= prediction[c][i];
    }
    EXPECT_LE(dirty_error(adjoint(measurement, geometry, Values::data() - predicted), residual),
              epsilon);
  }

  std::unique_ptr<Backend> backend = GetParam().start();
};

INSTANTIATE_TEST_SUITE_P(Platforms, Idg, every_platform(), testing::PrintToStringParamName());

TEST_P(Idg, MatchesTheDirectSumOfAWideField) {
  expect_exact(wide, filling(wide, 2000, 100, 5));
}

TEST_P(Idg, TakesUnevenChannelsAndTinyFields) {
  const ImageGeometry tiny{21, 33, 1e-11};
  SampleSet samples = filling(tiny, 0, 100, 6);
  for (SampleChunk& chunk : samples) {
    std::swap(chunk.frequency_hz[0], chunk.frequency_hz[4]);
    chunk.frequency_hz[3] *= 1 - 1e-5;
  }
  expect_exact(tiny, samples);
}

TEST_P(Idg, KeepsItsDigitsInACrowdedSubgrid) {
  const ImageGeometry small{8, 8, 1e-3};
  SampleSet samples{random_samples({4000, 20, 30, 30, 10})};
  std::ranges::fill(samples.front().value, Complex{1, 0});
  const auto operators = plan_idg(request_for(small, {&samples, 1})).make({});
  EXPECT_LE(dirty_error(adjoint(*operators, small, Values::ones()), samples), epsilon);
}

/// Smooth, and different for every station, time, frequency and part.
double screen_value(int screen, int part, double l, double m) {
  const double seed = 1.7 * screen + 2.9 * part;
  return (part == 0 || part == 6 ? 1 : 0) +
         0.3 * std::sin(25 * (l * std::cos(seed) + m * std::sin(seed)) + 3 * seed);
}

/// Two frequencies, which part at 0.98 c.
std::shared_ptr<const JonesScreens> make_screens(int parts, bool circular) {
  constexpr int side = 24;
  ScreenLayout layout;
  layout.path = "screens.fits";
  layout.width = layout.height = side;
  layout.reference_x = layout.reference_y = 11.5;
  layout.step_l = -(layout.step_m = 8.2 * degree_rad / (side - 1));
  layout.parts = parts;
  layout.antennas = antennas;
  layout.frequencies = {0.96 * light_speed_m_s, 0.04 * light_speed_m_s, 2};
  layout.times = {0, 10, times};
  std::vector<float> values;
  for (int plane = 0; plane < times * 2 * antennas * parts; ++plane) {
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        values.push_back(
            static_cast<float>((parts == 1 ? 0.1 : 1) * screen_value(plane / parts, plane % parts,
                                                                     (x - 11.5) * layout.step_l,
                                                                     (y - 11.5) * layout.step_m)));
      }
    }
  }
  return std::make_shared<JonesScreens>(layout, values, SkyDirection{}, circular);
}

/// Gaussians off the centre: one for even rows, and one for odd.
class TwoBeams final : public BeamPatterns {
 public:
  static double at(std::size_t pattern, double l, double m) {
    return std::exp(-60 * (std::pow(l - (pattern == 0 ? 0.02 : 0), 2) + std::pow(m + 0.01, 2)));
  }
  int count() const override { return 2; }
  PatternMap map(const SampleChunk& chunk) const override {
    PatternMap map{std::vector<int>(chunk.rows()), std::vector<int>(chunk.channels())};
    for (std::size_t row = 1; row < chunk.rows(); row += 2) map.of_row[row] = 1;
    return map;
  }
  double reach_wavelengths(int /*pattern*/) const override { return 8; }
  void evaluate(int pattern, std::span<const double> l, std::span<const double> m,
                std::span<float> values) const override {
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(at(pattern, l[i % l.size()], m[i / l.size()]));
  }
};

/// I, Q, U and V of J₁ B J₂ᴴ, from the formulae that the screens were made of.
std::array<Exact, 4> corrupted(const std::array<double, 4>& stokes, const SampleChunk& chunk,
                               std::size_t row, double hz, double l, double m, int parts,
                               bool circular) {
  const auto jones = [&](int antenna) {
    const auto step = static_cast<int>(std::lround(chunk.time_s[row] / 10));
    const int screen = (2 * step + (hz > 0.98 * light_speed_m_s ? 1 : 0)) * antennas + antenna;
    const Exact delay = std::polar(1.0, -8.44797245e8 * screen_value(screen, 0, l, m) / hz);
    Jones matrix{delay, 0, 0, delay};
    for (int i = 0; i < parts / 2; ++i)
      matrix[i] = {screen_value(screen, 2 * i, l, m), screen_value(screen, 2 * i + 1, l, m)};
    return matrix;
  };
  const auto [i, q, u, v] = stokes;
  const Jones sky = circular ? Jones{i + v, Exact(q, u), Exact(q, -u), i - v}
                             : Jones{i + q, Exact(u, v), Exact(u, -v), i - q};
  const Jones first = jones(chunk.antenna1[row]);
  const Jones second = jones(chunk.antenna2[row]);
  Jones seen{};
  for (int k = 0; k < 16; ++k) {
    const int a = k / 8, b = k / 4 % 2, c = k / 2 % 2, d = k % 2;
    seen[2 * a + d] += first[2 * a + b] * sky[2 * b + c] * std::conj(second[2 * d + c]) / 2.0;
  }
  const Exact difference = seen[0] - seen[3];
  const Exact cross = seen[1] + seen[2];
  const Exact twist = (seen[1] - seen[2]) / Exact(0, 1);
  return circular ? std::array{seen[0] + seen[3], cross, twist, difference}
                  : std::array{seen[0] + seen[3], difference, cross, twist};
}

struct Effect {
  int parts;
  std::size_t products;
  bool circular;
  bool has_beams;
};

/// The relative error of one product's prediction.
double equation_error(const Effect& effect, const std::vector<HostImage>& models,
                      std::size_t product, const SampleSet& samples,
                      const std::vector<BulkVector<Complex>>& prediction) {
  std::vector<std::pair<Pixel, std::array<double, 4>>> sources;
  for (const Pixel pixel : pixels_to_check(wide)) {
    std::array<double, 4> stokes{};
    for (std::size_t i = 0; i < models.size(); ++i) stokes[i] = models[i].at(pixel.x, pixel.y);
    if (stokes != std::array<double, 4>{}) sources.emplace_back(pixel, stokes);
  }
  double difference = 0;
  double norm = 0;
  for (std::size_t c = 0; c < samples.size(); ++c) {
    for_each_sample(samples[c], [&](std::size_t i, const Uvw& uvw) {
      const std::size_t row = i / samples[c].channels();
      const double hz = samples[c].frequency_hz[i % samples[c].channels()];
      Exact sum = 0;
      for (const auto& [pixel, stokes] : sources) {
        const double l = wide.l(pixel.x);
        const double m = wide.m(pixel.y);
        const double turns = uvw.u * l + uvw.v * m + uvw.w * (std::sqrt(1 - l * l - m * m) - 1);
        sum += std::polar(effect.has_beams ? TwoBeams::at(row % 2, l, m) : 1, 2 * pi * turns) *
               corrupted(stokes, samples[c], row, hz, l, m, effect.parts, effect.circular)[product];
      }
      difference += std::norm(Exact(prediction[c][i]) - sum);
      norm += std::norm(sum);
    });
  }
  return std::sqrt(difference / norm);
}

TEST_P(Idg, MatchesTheWholeMeasurementEquation) {
  std::vector<Effect> effects{{8, 4, false, true}, {1, 1, false, false}};
  // These differ only on the host, and shaders are slow to compile.
  if (GetParam().gridder == "cpu")
    effects.insert(effects.end(), {{8, 4, true, true}, {8, 1, false, true}});
  for (const Effect effect : effects) {
    std::vector sets(effect.products, filling(wide, 300, 100, 4));
    for (std::size_t i = 1; i < sets.size(); ++i) sets[i].front().weight[i] = 0;
    OperatorRequest request = request_for(wide, sets);
    request.screens = make_screens(effect.parts, effect.circular);
    if (effect.has_beams) request.beams.assign(sets.size(), std::make_shared<TwoBeams>());
    const MethodPlan plan = plan_idg(request);
    SCOPED_TRACE(testing::Message() << effect.parts << " parts, " << plan.description);
    const auto operators = plan.make({});
    EXPECT_EQ(operators->leaks(), sets.size() > 1);

    std::vector<HostImage> models;
    std::vector<std::unique_ptr<Image>> owned;
    std::vector<Image*> images;
    for (int i = 0; i < std::ssize(sets); ++i) {
      models.push_back(points(wide, i));
      images.push_back(owned.emplace_back(uploaded(*backend, models.back())).get());
    }
    const Values predicted = operators->forward(images, {});
    for (int i = 0; i < std::ssize(sets); ++i) {
      const auto prediction = predicted.download(sets[i], i);
      EXPECT_LE(equation_error(effect, models, i, sets[i], prediction), epsilon) << "product " << i;
    }
    const InnerProducts found = inner_products(*operators, *backend, sets, models);
    EXPECT_NEAR(found.on_sky, found.in_samples, 0.1 * epsilon);
  }
}

TEST(IdgVectors, AgreeAtEveryWidth) {
  const SampleSet samples = filling(wide, 2000, 100, 5);
  const GridderEntry& gridder = find_gridder("cpu");
  const auto backend = gridder.start({});
  const MethodPlan plan = plan_idg({.gridder = &gridder,
                                    .backend = backend.get(),
                                    .geometry = wide,
                                    .epsilon = epsilon,
                                    .samples = {&samples},
                                    .products = {Product::i},
                                    .extent = measure_extent(samples)});
  for (const std::int64_t target : {HWY_AVX3, HWY_AVX2, HWY_SSE4, HWY_NEON, HWY_EMU128}) {
    if ((hwy::SupportedTargets() & target) == 0 && target != HWY_EMU128) continue;
    hwy::SetSupportedTargetsForTest(target);
    const auto operators = plan.make({});
    const auto image = uploaded(*backend, points(wide));
    const auto predicted = operators->forward(*image, {}).download(samples);
    operators->adjoint(Values::data(), *image, {});
    hwy::SetSupportedTargetsForTest(0);
    EXPECT_LE(dirty_error(backend->download(*image), samples), epsilon) << target;
    EXPECT_LE(prediction_error(predicted, points(wide), samples), epsilon);
  }
}

TEST_P(Idg, RefusesWhatItCannotDo) {
  const SampleSet samples = filling(wide, 10, 10, 2);
  const auto refusal = [&]<class Error>(const Error&, auto change) {
    OperatorRequest request = request_for(wide, {&samples, 1});
    change(request);
    return message_of<Error>([&] { plan_idg(request); });
  };
  EXPECT_THAT(refusal(UsageError(""), [](auto& asked) { asked.geometry.scale_rad *= 10; }),
              HasSubstr("horizon"));
  EXPECT_THAT(refusal(UsageError(""), [](auto& asked) { asked.gridder = &find_gridder("direct"); }),
              HasSubstr("no image-domain gridding"));
  EXPECT_THAT(refusal(ResourceError(""),
                      [](auto& asked) {
                        asked.screens = make_screens(8, false);
                        asked.kernel_memory_bytes = 1000;
                      }),
              HasSubstr("--kernel-memory"));
}

}  // namespace
}  // namespace uvsplat::test
