#include <algorithm>
#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "engine/formats/datasets/describe.hpp"
#include "tests/support/files.hpp"
#include "tests/unit/io/ms_fixture.hpp"

namespace uvsplat::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class MeasurementSet : public testing::Test {
 protected:
  std::filesystem::path write() const { return write_ms(folder / "data.ms", recording, style); }

  ScratchFolder folder;
  MsStyle style;
  /// Windows 3 to 0: descending, uneven and unordered, single, and of the first one's shape.
  Recording recording = record({{{1.3e9, 1.2e9, 1.1e9}, {"XX", "YY", "XY", "YX"}},
                                {{2.0e9, 2.7e9, 2.1e9, 2.9e9, 2.2e9}, {"LL", "RR"}},
                                {{3e9}, {"I"}},
                                {{4.1e9, 4.2e9, 4.3e9}, {"XX", "YY", "XY", "YX"}}});
};

TEST_F(MeasurementSet, AnySelectionOfShuffledRowsOfMixedShapesIsRight) {
  std::mt19937 random(7);
  const auto pick = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (const MsStorage storage : {MsStorage::standard, MsStorage::tiled}) {
    style.storage = storage;
    std::ranges::shuffle(recording.rows, random);
    for (RecordedRow& row : recording.rows) row.flagged = pick(0, 9) == 0;
    const auto path = write();
    expect_same(read_all(path), expected_reading(recording));

    for (int trial = 0; trial < 25; ++trial) {
      Selection selection{.interval = IndexRange{pick(0, 1), pick(2, 3)}};
      std::vector<double> frequencies;
      for (int setup = 0; setup < 4; ++setup) {
        if (setup != 1 && pick(0, 1) == 0) continue;
        selection.windows.push_back(3 - setup);
        std::ranges::copy(recording.setups[setup].frequency_hz, std::back_inserter(frequencies));
      }
      std::ranges::sort(frequencies);
      const int begin = pick(0, static_cast<int>(frequencies.size()) - 1);
      selection.channels = {begin, pick(begin + 1, static_cast<int>(frequencies.size()))};
      const auto keep = [&](const RecordedRow& row, double hz) {
        const double step = (row.time_s - first_time_s) / 10;
        return step >= selection.interval->begin && step < selection.interval->end &&
               std::count(frequencies.begin() + begin,
                          frequencies.begin() + selection.channels->end, hz) > 0;
      };
      expect_same(read_all(path, selection), expected_reading(recording, keep));
    }
  }
}

TEST_F(MeasurementSet, LongSetsComeInBoundedChunks) {
  std::vector<double> frequencies(40);
  for (std::size_t i = 0; i < frequencies.size(); ++i) frequencies[i] = 1e9 + 1e6 * i;
  recording = record({{frequencies, {"XX"}}, {{2e9}, {"XX"}}}, 20, 30);
  expect_same(read_all(write()), expected_reading(recording));
}

TEST_F(MeasurementSet, BadNumbersAreDroppedUnderTheirFirstReason) {
  for (std::size_t i = 0; i < recording.rows.size(); ++i) {
    RecordedRow& row = recording.rows[i];
    if (i % 3 == 0) row.value[0] = std::numeric_limits<float>::quiet_NaN();
    if (i % 5 == 0) row.weight[0] = -1;
    if (i % 7 == 0) row.uvw_m.v = std::numeric_limits<double>::infinity();
    row.flagged = i % 11 == 0;
  }
  expect_same(read_all(write()), expected_reading(recording));
}

TEST_F(MeasurementSet, CorrectedDataWinUnlessAnotherColumnIsAskedFor) {
  style.data_columns = {"CORRECTED_DATA", "DATA"};
  const auto path = write();
  expect_same(read_all(path), expected_reading(recording));
  EXPECT_EQ(notices_of(path),
            "Reading the column CORRECTED_DATA, with weights from WEIGHT_SPECTRUM\n");

  Reading negated = expected_reading(recording);
  for (Sample& sample : negated.samples) sample.value = -sample.value;
  expect_same(read_all(path, {.data_column = "data"}), negated);
  EXPECT_THAT(open_error(path, {.data_column = "MODEL_DATA"}),
              HasSubstr("from CORRECTED_DATA, DATA"));
}

TEST_F(MeasurementSet, WeightServesEveryChannelWhereThereIsNoSpectrum) {
  const auto some = [](const RecordedRow& row) { return row.antenna2 == 2; };
  const auto none = [](const RecordedRow&) { return false; };
  for (const auto& has_spectrum : std::vector<decltype(style.has_spectrum)>{some, none, nullptr}) {
    for (const MsStorage storage : {MsStorage::standard, MsStorage::tiled}) {
      style = {.storage = storage, .has_spectrum = has_spectrum};
      Recording spread = recording;
      for (RecordedRow& row : spread.rows) {
        if (has_spectrum && has_spectrum(row)) continue;
        const std::size_t correlations = recording.setups[row.setup].correlations.size();
        for (std::size_t i = 0; i < row.weight.size(); ++i)
          row.weight[i] = row.weight[i % correlations];
      }
      expect_same(read_all(write()), expected_reading(spread));
    }
  }
  EXPECT_THAT(notices_of(write()), HasSubstr("weights from WEIGHT\n"));
}

TEST_F(MeasurementSet, AWindowWithoutHandsIsLeftOutWithAWarning) {
  recording.setups[2].correlations = {"V"};
  EXPECT_THAT(notices_of(write()), HasSubstr("window 1 has only V"));
  expect_same(read_all(write()), expected_reading(recording, [](const RecordedRow& row, double) {
                return row.setup != 2;
              }));
}

TEST_F(MeasurementSet, TheFrameMayVaryByRow) {
  style.frame_by_row = true;
  style.fields = {{"a", 1, 0.1, "ICRS"}, {"b", 2, 0.2, "B1950"}, {"c", 3, 0.3, "AZEL"}};
  for (RecordedRow& row : recording.rows) row.field = row.antenna1 % 3;
  const auto path = write();
  EXPECT_EQ(observation_of(path, {.field = "a"}).phase_centre.frame, "ICRS");
  const SkyDirection centre = observation_of(path, {.field = "1"}).phase_centre;
  EXPECT_EQ(centre.frame, "FK4");
  EXPECT_EQ(centre.equinox, 1950);
  EXPECT_EQ(centre.ra_rad, 2);
  EXPECT_THAT(open_error(path, {.field = "c"}), HasSubstr("frame AZEL"));
  EXPECT_FALSE(describe_dataset(path).fields.at(2).direction);
}

TEST_F(MeasurementSet, TheObservationIsOfTheOneUsableField) {
  style.fields = {{"unused"}, {"flagged"}, {"Target", -1, 0.25}};
  for (RecordedRow& row : recording.rows) {
    row.flagged = row.time_s == first_time_s;
    row.field = row.flagged ? 1 : 2;
  }
  const Observation observation = observation_of(write(), {.windows = {3}});
  EXPECT_EQ(observation.object, "Target");
  EXPECT_EQ(observation.telescope, "TEST?");
  EXPECT_EQ(observation.phase_centre.dec_rad, 0.25);
  EXPECT_EQ(observation.phase_centre.frame, "FK5");
  EXPECT_EQ(observation.spectral_frame, "BARYCENT");
  EXPECT_EQ(observation.start_time_s, first_time_s + 10);
  EXPECT_EQ(observation.centre_frequency_hz, 1.2e9);
  EXPECT_EQ(observation.bandwidth_hz, 2.01e8);
}

TEST_F(MeasurementSet, IsDescribed) {
  const DatasetSummary summary = describe_dataset(write());
  EXPECT_EQ(summary.format, "Measurement Set");
  EXPECT_EQ(summary.antenna_names, std::vector<std::string>(30, "dish"));
  EXPECT_EQ(summary.time_steps, 3);
  EXPECT_EQ(summary.fields.at(0).rows, 120);
  EXPECT_THAT(summary.data_columns, ElementsAre("DATA"));
  const WindowSummary& window = summary.windows.at(2);
  EXPECT_EQ(window.channels, 5);
  EXPECT_EQ(window.highest_frequency_hz, 2.9e9);
  EXPECT_THAT(window.correlations, ElementsAre("LL", "RR"));
}

}  // namespace
}  // namespace uvsplat::test
