#include <algorithm>
#include <random>

#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/unit/io/uvfits_fixture.hpp"

namespace uvsplat::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Selecting : public testing::Test {
 protected:
  std::filesystem::path write(std::string_view name = "a.uvfits") const {
    return write_uvfits(folder / name, recording, style);
  }
  /// One field for each of the three times.
  void use_three_fields() {
    style.parameters.emplace_back("SOURCE");
    style.sources = {{1, "Cal", 10, 1}, {2, "0", 20, 2}, {3, "Cal", 30, 3}};
    for (RecordedRow& row : recording.rows)
      row.field = static_cast<int>(row.time_s - first_time_s) / 10;
  }
  void flag_fields_below(int field) {
    for (RecordedRow& row : recording.rows) {
      if (row.field < field) row.flag.assign(row.flag.size(), true);
    }
  }

  ScratchFolder folder;
  UvfitsStyle style;
  Recording recording = record_uvfits(style);
};

TEST_F(Selecting, ChannelsCountUpwardsAcrossTheSelectedWindows) {
  // The second window descends: 5.103, 5.100 and 5.097 GHz.
  const Selection across{.channels = IndexRange{2, 4}};
  expect_same(read_all(write(), across),
              expected_reading(recording, [](const RecordedRow&, double hz) {
                return hz == 5.002e9 || hz == 5.097e9;
              }));
  EXPECT_EQ(observation_of(write(), across).centre_frequency_hz, (5.001e9 + 5.0985e9) / 2);
  EXPECT_EQ(observation_of(write(), across).bandwidth_hz, 5.0985e9 - 5.001e9);

  expect_same(
      read_all(write(), {.windows = {1}, .channels = IndexRange{1, 3}}),
      expected_reading(recording, [](const RecordedRow&, double hz) { return hz >= 5.1e9; }));
}

TEST_F(Selecting, TimeStepsOfUnsortedRowsAreInOrderOfTime) {
  std::ranges::shuffle(recording.rows, std::mt19937(2));
  const Selection selection{.interval = IndexRange{1, 99}};
  expect_same(read_all(write(), selection),
              expected_reading(recording, [](const RecordedRow& row, double) {
                return row.time_s > first_time_s;
              }));
  EXPECT_NEAR(observation_of(write(), selection).start_time_s, first_time_s + 10, 1e-3);
}

TEST_F(Selecting, TimeStepsThatLieTogetherAreInTheFilesOrder) {
  std::ranges::reverse(recording.rows);
  EXPECT_NEAR(observation_of(write(), {.interval = IndexRange{0, 1}}).start_time_s,
              first_time_s + 20, 1e-3);
}

TEST_F(Selecting, MalformedSelectionsAreUsageErrors) {
  EXPECT_THAT(open_error<UsageError>("unread", {.channels = IndexRange{2, 2}}),
              HasSubstr("--channel-range"));
  EXPECT_THAT(open_error<UsageError>("unread", {.interval = IndexRange{-1, 2}}),
              HasSubstr("--interval"));
  EXPECT_THAT(open_error<UsageError>("unread", {.windows = {-1}}), HasSubstr("--spws"));
  EXPECT_THROW(open_source({}, {}, RunContext()), UsageError);
}

TEST_F(Selecting, WhatTheDataLackIsAnInputErrorThatSaysWhatTheyHave) {
  const auto path = write();
  EXPECT_THAT(open_error(path, {.windows = {0, 2}}), HasSubstr("--spws from 0, 1"));
  EXPECT_THAT(open_error(path, {.channels = IndexRange{0, 7}}), HasSubstr("within 0 6"));
  EXPECT_THAT(open_error(path, {.interval = IndexRange{3, 4}}), HasSubstr("within 0 3"));
  EXPECT_THAT(open_error(path, {.field = "1"}), HasSubstr("--field from 0 (Target)"));
  EXPECT_THAT(open_error(path, {.data_column = "MODEL_DATA"}), HasSubstr("--data-column"));
}

TEST_F(Selecting, ANumberWinsOverANameAndASharedNameIsRefused) {
  use_three_fields();
  EXPECT_EQ(observation_of(write(), {.field = "0"}).object, "Cal");
  EXPECT_THAT(open_error<UsageError>(write(), {.field = "Cal"}), HasSubstr("0 (Cal), 2 (Cal)"));
  EXPECT_THAT(open_error(write(), {.field = "0", .interval = IndexRange{1, 2}}),
              HasSubstr("widen"));
}

TEST_F(Selecting, TheOnlyFieldWithUsableDataIsTaken) {
  use_three_fields();
  EXPECT_EQ(observation_of(write(), {.interval = IndexRange{1, 2}}).object, "0");
  flag_fields_below(1);
  EXPECT_THAT(open_error<UsageError>(write()), HasSubstr("2 fields have data: 1 (0), 2 (Cal)"));
  flag_fields_below(2);
  expect_same(read_all(write()), expected_reading(recording, [](const RecordedRow& row, double) {
                return row.field == 2;
              }));
}

TEST_F(Selecting, WhollyFlaggedDataOpenAndCount) {
  flag_fields_below(1);
  const SampleCounts counts = read_all(write()).counts;
  EXPECT_EQ(counts.kept, 0);
  EXPECT_EQ(counts.describe_dropped(), "72 autocorrelations, 108 flagged");
}

TEST_F(Selecting, ManyInputsAreOneSourceThatRewinds) {
  std::vector<std::filesystem::path> paths;
  Recording all;
  for (int band = 0; band < 10; ++band) {
    style.tunings = {{{1e9 * band, 1e9 * band + 1e8}}};
    recording = record_uvfits(style);
    paths.push_back(write(std::to_string(band)));
    all.setups.push_back(recording.setups[0]);
    for (RecordedRow row : recording.rows) {
      row.setup = band;
      all.rows.push_back(row);
    }
  }
  const auto source = open_source(paths, {}, RunContext());
  source->next();
  source->rewind();
  EXPECT_EQ(source->fraction_read(), 0);
  expect_same(read_all(*source), expected_reading(all));
  source->rewind();
  expect_same(read_all(*source), expected_reading(all));

  expect_same(read_all(*open_source(paths, {.channels = IndexRange{6, 18}}, RunContext())),
              expected_reading(all, [](const RecordedRow& row, double) {
                return row.setup == 1 || row.setup == 2;
              }));
}

TEST_F(Selecting, InputsTakeTheFirstOnesCentre) {
  const auto first = write("first");
  const SkyDirection own = observation_of(first, {}).phase_centre;
  const auto open_both = [&] { return open_source({first, write("second")}, {}, RunContext()); };
  style.ra_deg -= 360;
  style.dec_deg += 1;
  const SkyDirection centre = open_both()->observation().phase_centre;
  EXPECT_EQ(std::tie(centre.ra_rad, centre.dec_rad), std::tie(own.ra_rad, own.dec_rad));
  style.ra_deg += 180;
  EXPECT_THAT(message_of<InputError>(open_both),
              AllOf(HasSubstr("second: its phase centre is"), HasSubstr("far side of the sky")));
}

TEST_F(Selecting, AStopRequestEndsOpening) {
  Observer silent;
  static std::stop_source stop;  // GCC 12 wrongly warns that a local one is not initialised.
  stop.request_stop();
  EXPECT_THROW(open_source({write()}, {}, RunContext(silent, stop.get_token())), Interrupted);
}

}  // namespace
}  // namespace uvsplat::test
