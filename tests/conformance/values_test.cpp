#include <cmath>
#include <random>

#include "compute/methods/method_choice.hpp"
#include "engine/clean/taylor_terms.hpp"
#include "engine/ops/flat_noise.hpp"
#include "engine/sky/beam_patterns.hpp"
#include "tests/conformance/adjoint.hpp"
#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

const ImageGeometry field{32, 32, 0.004};
/// Far enough from the samples' channels that no power of x is negligible.
constexpr double reference_hz = 0.6 * light_speed_m_s;

HostImage point_at(int x, int y, float flux) {
  HostImage model(field);
  model.at(x, y) = flux;
  return model;
}

/// The samples with value(datum, x, visibility of 1 Jy at a pixel) in place of each datum.
template <class Formula>
SampleSet by_formula(SampleSet samples, Formula value) {
  for (SampleChunk& chunk : samples) {
    for_each_sample(chunk, [&](std::size_t i, const Uvw& uvw) {
      const auto fringe = [&](int x, int y) {
        const double l = field.l(x);
        const double m = field.m(y);
        const double n = std::sqrt(1 - l * l - m * m) - 1;
        return std::polar(1.0, 2 * pi * (uvw.u * l + uvw.v * m + uvw.w * n));
      };
      const double x = chunk.frequency_hz[i % chunk.channels()] / reference_hz - 1;
      chunk.value[i] = Complex(value(std::complex<double>(chunk.value[i]), x, fringe));
    });
  }
  return samples;
}

TEST_P(Conformance, ImagesAndDownloadsSumsOfWeightedValues) {
  prepare(field, in_chunks(filling(field, 100).front(), 40), 1e-5);
  const SampleSet original = samples;
  const SampleSet truth = by_formula(samples, [](auto datum, double x, auto fringe) {
    return x * x * (datum - 0.5 * fringe(9, 20) - x * 0.25 * fringe(22, 5)) + x;
  });
  forward(point_at(9, 20, 0.5));
  Values model = last_forward;
  // Neither a later prediction nor a rest disturbs an earlier one.
  forward(point_at(22, 5, 0.25));
  measurement->rest();
  model += last_forward.taylor_weighted(reference_hz, 1);
  Values sum = (Values::data() - model).taylor_weighted(reference_hz, 2);
  sum += Values::ones().taylor_weighted(reference_hz, 1);

  const ChunkValues numbers = sum.download(samples);
  double worst = 0;
  for (std::size_t c = 0; c < samples.size(); ++c) {
    for (std::size_t i = 0; i < samples[c].size(); ++i)
      worst = std::max<double>(worst, std::abs(numbers[c][i] - truth[c].value[i]));
  }
  EXPECT_LE(worst, 1e-4);

  // A device has its own copy of the data, and so needs nothing of the host's.
  for (SampleChunk& chunk : samples) {
    if (GetParam().gridder->uses_device()) std::ranges::fill(chunk.value, Complex{1e9, 1e9});
  }
  EXPECT_LE(dirty_error(adjoint(sum), truth), 2e-5);
  EXPECT_LE(dirty_error(adjoint(), original), 1e-5);
  const HostImage nothing = adjoint(Values());
  EXPECT_EQ(std::ranges::count(nothing.pixels, 0.0F), field.pixels());
}

/// A Gaussian for even rows, and another for odd.
class AlternatingBeams final : public BeamPatterns {
 public:
  int count() const override { return 2; }
  PatternMap map(const SampleChunk& chunk) const override {
    PatternMap map{std::vector<int>(chunk.rows()), std::vector<int>(chunk.channels())};
    for (std::size_t row = 1; row < chunk.rows(); row += 2) map.of_row[row] = 1;
    return map;
  }
  double reach_wavelengths(int /*pattern*/) const override { return 8; }
  void evaluate(int pattern, std::span<const double> l, std::span<const double> m,
                std::span<float> values) const override {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double radius = std::hypot(l[i % l.size()] - 0.02 * pattern, m[i / l.size()]);
      values[i] = static_cast<float>(std::exp(-50 * radius * radius));
    }
  }
};

struct Composition {
  std::string gridder;
  WMethod w;
  BeamMethod beam = BeamMethod::automatic;  ///< Automatic for no beams.
};

std::ostream& operator<<(std::ostream& out, const Composition& composition) {
  return out << composition.gridder << "_" << uvsplat::name_of(composition.w) << "_"
             << uvsplat::name_of(composition.beam);
}

/// The factory's operator of two products.
class Wrappers : public testing::TestWithParam<Composition> {
 protected:
  Wrappers() {
    const double limit = 0.8 * field.uv_limit();
    products.assign(2, {random_samples({60, 3, limit, limit, 20})});
    for (Complex& value : products[1].front().value) value *= Complex{0, 2};
    OperatorRequest request{&gridder, backend.get(), field, 1e-4};
    request.samples = {&products[0], &products[1]};
    request.products = {Product::i, Product::q};
    request.extent = measure_extent(products[0]);
    if (GetParam().beam != BeamMethod::automatic)
      request.beams.assign(2, std::make_shared<AlternatingBeams>());
    measurement = choose_method(request, {GetParam().w, GetParam().beam}, {.passes = 12}).make({});
  }

  std::vector<HostImage> random_images(int count) {
    std::vector<HostImage> images(count, HostImage(field));
    for (HostImage& image : images)
      std::ranges::generate(image.pixels,
                            [&] { return std::normal_distribution<float>()(random); });
    return images;
  }

  void expect_adjoint(MeasurementOperator& tested, int product_count, int models) {
    const InnerProducts found = inner_products(
        tested, *backend, std::span(products).first(product_count), random_images(models));
    EXPECT_GT(found.norms, 0);
    EXPECT_NEAR(found.on_sky, found.in_samples, 1e-5 * found.norms);
  }

  const GridderEntry& gridder = find_gridder(GetParam().gridder);
  std::unique_ptr<Backend> backend = gridder.start(device_options(Profile::native));
  std::vector<SampleSet> products;
  std::shared_ptr<MeasurementOperator> measurement;
  std::mt19937 random{7};
};

TEST_P(Wrappers, KeepEachDirectionTheAdjointOfTheOther) {
  expect_adjoint(*measurement, 2, 2);
  std::vector<Flattening> screens;
  for (const HostImage& pixels : random_images(2)) {
    std::shared_ptr<Image> screen = backend->make_image(field);
    backend->upload(pixels, *screen);
    screens.push_back({screen});
  }
  const auto flat = std::make_shared<FlatNoise>(measurement, *backend, screens);
  expect_adjoint(*flat, 2, 2);
  TaylorTerms terms(flat, reference_hz);
  expect_adjoint(terms, 1, 3);
}

TEST_P(Wrappers, ImageTheTaylorResidualsOfASecondProduct) {
  const auto first = backend->make_image(field);
  const auto second = backend->make_image(field);
  backend->upload(point_at(9, 20, 2), *first);
  backend->upload(point_at(22, 5, -1), *second);
  const std::vector images{first.get(), second.get()};
  TaylorTerms terms(measurement, reference_hz);
  const Values model = terms.forward({images, 1}, {});
  const ChunkValues predicted = model.download(products[1], 1);
  terms.adjoint(Values::data() - model, {images, 1}, {});
  const HostImage found = backend->download(*second);

  // The same values as data, imaged with no wrapper.
  SampleChunk& chunk = products[1].front();
  for (std::size_t i = 0; i < chunk.size(); ++i) {
    const double x = chunk.frequency_hz[i % chunk.channels()] / reference_hz - 1;
    chunk.value[i] = static_cast<float>(x) * (chunk.value[i] - predicted.front()[i]);
  }
  measurement->reload({});
  measurement->adjoint(Values::data(), {*first, 1}, {});
  const double size = backend->statistics(*first).rms;
  backend->upload(found, *second);
  backend->apply(PixelOperation::add, *first, *second, -1);
  EXPECT_LT(backend->statistics(*first).rms, 2e-5 * size);
}

INSTANTIATE_TEST_SUITE_P(
    Methods, Wrappers,
    testing::Values(Composition{"cpu", WMethod::stacking}, Composition{"direct", WMethod::stacking},
                    Composition{"raster", WMethod::stacking},
                    Composition{"atomic", WMethod::stacking}, Composition{"cpu", WMethod::none},
                    Composition{"cpu", WMethod::projection}, Composition{"cpu", WMethod::idg},
                    Composition{"cpu", WMethod::snapshots},
                    Composition{"cpu", WMethod::stacking, BeamMethod::image},
                    Composition{"raster", WMethod::stacking, BeamMethod::image},
                    Composition{"cpu", WMethod::snapshots, BeamMethod::image},
                    Composition{"cpu", WMethod::stacking, BeamMethod::projection},
                    Composition{"cpu", WMethod::idg, BeamMethod::projection}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace uvsplat::test
