#include <filesystem>
#include <stop_token>

#include <gmock/gmock.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/sky/simulator/simulate.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/files.hpp"
#include "tests/unit/sim/flat_samples.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using test::message_of;
using testing::HasSubstr;

class SimulatedFile : public testing::TestWithParam<const char*> {
 protected:
  void expect_round_trip(const SimulationOptions& options) {
    const SimulationSummary summary = write_simulation(path, options, {});
    const auto memory = open_simulation(options, {});
    const auto file = open_source({path}, {}, {});
    EXPECT_EQ(file->observation().object, memory->observation().object);
    EXPECT_EQ(file->observation().telescope, memory->observation().telescope);
    EXPECT_NEAR(file->observation().phase_centre.ra_rad, memory->observation().phase_centre.ra_rad,
                1e-14);
    EXPECT_NEAR(file->observation().phase_centre.dec_rad,
                memory->observation().phase_centre.dec_rad, 1e-14);
    const auto expected = test::flat_samples(*memory);
    const auto read = test::flat_samples(*file);
    ASSERT_EQ(read.size(), expected.size());
    EXPECT_EQ(summary.samples, expected.size());
    for (std::size_t i = 0; i < read.size(); ++i) {
      const auto& [uvw, frequency, time, antenna1, antenna2, value, weight] = expected[i];
      ASSERT_LE(std::hypot(read[i].uvw.u - uvw.u, read[i].uvw.v - uvw.v, read[i].uvw.w - uvw.w),
                1e-13 * std::hypot(uvw.u, uvw.v, uvw.w));
      ASSERT_NEAR(read[i].time_s, time, 1e-3);
      ASSERT_EQ(read[i].antenna2 - read[i].antenna1, antenna2 - antenna1);
      ASSERT_LT(std::abs(read[i].value - value), 1e-6);
      ASSERT_EQ(read[i].weight, weight);
    }
  }

  std::ptrdiff_t entries() const {
    return std::distance(fs::directory_iterator(folder.path()), {});
  }

  test::ScratchFolder folder;
  fs::path path = folder / (std::string("my $HOME [1].") + GetParam());
};

TEST_P(SimulatedFile, ReadsBackAsItsSourceAcrossChunksAndFlags) {
  expect_round_trip({.array = "vlbi12",
                     .dec_rad = 0.1,
                     .duration_s = 14 * 3600,
                     .times = 50,
                     .bandwidth_hz = 123456789,
                     .channels = 97});
}

TEST_P(SimulatedFile, HoldsMoreThan255Antennas) {
  std::string text;
  for (int i = 0; i < 300; ++i) text += std::to_string(i * i) + " " + std::to_string(i % 17) + "\n";
  expect_round_trip({.array = folder.write("many.txt", text), .times = 1, .channels = 1});
}

TEST_P(SimulatedFile, IsReplacedOnlyWhenAsked) {
  write_simulation(path, {.times = 1}, {});
  EXPECT_THAT(message_of<UsageError>([&] { write_simulation(path, {}, {}); }),
              HasSubstr("--overwrite"));
  expect_round_trip({.times = 2, .overwrite = true});
  EXPECT_EQ(entries(), 1);
}

TEST_P(SimulatedFile, NeverReplacesAnotherDirectoryOrAnInput) {
  fs::create_directory(path);
  const fs::path table =
      folder.write(path.filename().string() + "/table.dat", "a calibration table");
  EXPECT_THAT(message_of<UsageError>([&] { write_simulation(path, {.overwrite = true}, {}); }),
              HasSubstr("not a Measurement Set"));
  EXPECT_TRUE(fs::exists(table));
  const fs::path sky = folder.write("sky.txt", "0 0 1\n");
  EXPECT_THROW(write_simulation(sky, {.sky = sky, .format = GetParam(), .overwrite = true}, {}),
               UsageError);
}

TEST_P(SimulatedFile, AStopLeavesTheOldOutputAndNothingElse) {
  struct Stopper : Observer {
    void progress(std::string_view /*task*/, double fraction) override {
      if (fraction > 0) source.request_stop();
    }
    std::stop_source source;
  } stopper;
  write_simulation(path, {.times = 1, .channels = 1}, {});
  const RunContext context(stopper, stopper.source.get_token());
  EXPECT_THROW(write_simulation(path, {.preset = "narrow", .overwrite = true}, context),
               Interrupted);
  EXPECT_EQ(test::flat_samples(*open_source({path}, {}, {})).size(), 351U);
  EXPECT_EQ(entries(), 1);
}

TEST_P(SimulatedFile, IsRefusedAtOnceIfItCannotBeWritten) {
  EXPECT_THROW(write_simulation(folder / "absent" / path.filename(), {}, {}), ResourceError);
  EXPECT_THAT(message_of<ResourceError>(
                  [&] { write_simulation(path, {.times = 100'000'000, .channels = 200'000}, {}); }),
              HasSubstr("free"));
  EXPECT_EQ(entries(), 0);
}

#ifdef UVSPLAT_MEASUREMENT_SETS
INSTANTIATE_TEST_SUITE_P(Formats, SimulatedFile, testing::Values("uvfits", "ms"));
#else
INSTANTIATE_TEST_SUITE_P(Formats, SimulatedFile, testing::Values("uvfits"));
#endif

TEST(SimulatedFormat, ComesFromTheOptionOrTheName) {
  const test::ScratchFolder folder;
  write_simulation(folder / "a.UVF", {.times = 1}, {});
  write_simulation(folder / "b.ms", {.times = 1, .format = "UVFITS"}, {});
  for (const char* name : {"a.UVF", "b.ms"}) EXPECT_EQ(leading_bytes(folder / name, 6), "SIMPLE");
  EXPECT_THAT(message_of<UsageError>([&] { write_simulation(folder / "c", {}, {}); }),
              HasSubstr("--format"));
  EXPECT_THAT(
      message_of<UsageError>([&] { write_simulation(folder / "d.ms", {.format = "hdf"}, {}); }),
      HasSubstr("--format"));
}

}  // namespace
}  // namespace uvsplat
