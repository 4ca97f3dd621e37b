#include "jobs/predict/predict.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "engine/core/error.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "engine/formats/fits/fits_image.hpp"
#include "engine/sky/simulator/simulate.hpp"
#include "tests/support/files.hpp"

namespace uvsplat {
namespace {

TEST(Predict, GivesEachModelItsOwnChannelsStepsAndTerm) {
  const test::ScratchFolder folder;
  PredictOptions options{.inputs = {folder / "data.uvfits"},
                         .selection = {.channels = IndexRange{1, 4}},
                         .output = folder / "model.uvfits",
                         .gridder = "cpu"};
  const Observation observation =
      write_simulation(options.inputs.front(),
                       {.array = "y27-d", .sky = "point", .times = 3, .channels = 4}, {})
          .observation;
  // A central pixel gives every baseline its flux.
  const auto add_model = [&](float flux, IndexRange channels, IndexRange steps, int term) {
    HostImage image({16, 16, 1e-6});
    image.at(8, 8) = flux;
    options.models.push_back(
        {folder / fmt::format("{}.fits", flux), Product::i, channels, steps, term});
    write_fits_image(options.models.back().path, image, {observation, "JY/PIXEL"});
  };
  add_model(1, {0, 2}, {0, 3}, 0);
  add_model(2, {2, 4}, {0, 1}, 0);
  add_model(3, {2, 4}, {1, 2}, 0);
  add_model(40, {2, 4}, {1, 2}, 1);
  run_predict(options, {});

  const SampleChunk chunk = open_source({options.output}, {}, {})->next().value_or(SampleChunk());
  ASSERT_EQ(chunk.size(), 3 * 351 * 4);
  for (std::size_t i = 0; i < chunk.size(); ++i) {
    const double x = chunk.frequency_hz[i % 4] / observation.centre_frequency_hz - 1;
    const double upper = std::array{2.0, 3 + 40 * x, 0.0}.at(i / 4 / 351);
    const double flux = std::array{0.0, 1.0, upper, upper}.at(i % 4);
    ASSERT_LE(std::abs(chunk.exact_value(i) - flux), 1e-4 * flux) << i;
  }

  add_model(5, {1, 3}, {2, 3}, 0);
  EXPECT_THROW(run_predict(options, {}), InputError);
  EXPECT_THROW(check_model_writable(options.inputs), InputError);
}

}  // namespace
}  // namespace uvsplat
