#include <algorithm>
#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "engine/core/units.hpp"
#include "engine/formats/datasets/describe.hpp"
#include "tests/support/files.hpp"
#include "tests/unit/io/uvfits_fixture.hpp"

namespace uvsplat::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Uvfits : public testing::Test {
 protected:
  std::filesystem::path write(const Recording& recording) const {
    return write_uvfits(folder / "data [1].vis", recording, style);
  }
  std::filesystem::path write() const { return write(record_uvfits(style)); }
  void expect_round_trip(const Recording& recording) const {
    expect_same(read_all(write(recording)), expected_reading(recording));
  }

  ScratchFolder folder;
  UvfitsStyle style;
};

TEST_F(Uvfits, ReadsEveryBitpixWithItsAxesInAnyOrder) {
  std::mt19937 random(3);
  for (const int bitpix : {8, 16, 32, 64, -32, -64}) {
    for (int trial = 0; trial < 4; ++trial) {
      style = {.bitpix = bitpix};
      if (bitpix == 8)
        style.parameters = {"UU", "VV", "WW", "ANTENNA1", "ANTENNA2", "DATE", "DATE"};
      std::ranges::shuffle(style.axes, random);
      SCOPED_TRACE(testing::PrintToString(style.axes) + std::to_string(bitpix));
      expect_round_trip(record_uvfits(style));
    }
  }
}

TEST_F(Uvfits, AddsParametersOfOneNameInEverySpelling) {
  style.parameters = {"DATE", "DATE", "UU---SIN", "UU---SIN", "VV--", "VV--", "WW-L", "BASELINE"};
  expect_round_trip(record_uvfits(style));
}

TEST_F(Uvfits, AntennaParametersWinOverBaseline) {
  style.parameters.insert(style.parameters.end(), {"ANTENNA1", "ANTENNA2"});
  expect_round_trip(record_uvfits(style));
}

TEST_F(Uvfits, DecodesBothBaselineCodesRowByRow) {
  Recording recording = record_uvfits(style);
  for (RecordedRow& row : recording.rows) {
    if (row.antenna1 == 3) row.antenna1 = 700;
    if (row.antenna2 == 3) row.antenna2 = 700;
  }
  expect_round_trip(recording);
}

TEST_F(Uvfits, TheIfAxisMayHaveNoKeywords) {
  style.axes[3] = "";
  expect_round_trip(record_uvfits(style));
}

TEST_F(Uvfits, WithoutIfAxisAndFqTableTheStepIsCdelt) {
  style.axes = {"COMPLEX", "STOKES", "FREQ", "RA", "DEC"};
  style.tunings = {{{0}, {uvfits_header_step_hz}}};
  style.fq_table = false;
  expect_round_trip(record_uvfits(style));
}

TEST_F(Uvfits, SeveralIfsNeedAnFqTable) {
  style.fq_table = false;
  EXPECT_THAT(open_error(write()), HasSubstr("no FQ table"));
}

TEST_F(Uvfits, WithoutWeightsEachIsOne) {
  style.complex_length = 2;
  Recording recording = record_uvfits(style);
  for (RecordedRow& row : recording.rows) {
    row.weight.assign(row.weight.size(), 1);
    row.flag.assign(row.flag.size(), false);
  }
  expect_round_trip(recording);
}

TEST_F(Uvfits, FindsHandsByTheirCodes) {
  for (const UvfitsStyle& variant : std::vector<UvfitsStyle>{
           {.first_stokes = 1, .stokes_step = 1, .correlations = {"I", "Q", "U", "V"}},
           {.first_stokes = -8, .stokes_step = 1, .correlations = {"YX", "XY", "YY", "XX"}},
           {.first_stokes = -2, .correlations = {"LL"}}}) {
    style = variant;
    expect_round_trip(record_uvfits(style));
  }
  EXPECT_THAT(notices_of(write()), HasSubstr("LL is the only parallel hand"));
  style = {.first_stokes = -3, .correlations = {"RL", "LR"}};
  EXPECT_THAT(open_error(write()), HasSubstr("only RL LR, which cannot give Stokes I"));
}

TEST_F(Uvfits, DropsWhatIsNotFinite) {
  Recording recording = record_uvfits(style);
  for (RecordedRow& row : recording.rows) row.flag.assign(row.flag.size(), false);
  recording.rows[1].value[0] = std::numeric_limits<float>::infinity();
  recording.rows[2].weight[1] = std::numeric_limits<float>::quiet_NaN();
  recording.rows[3].uvw_m.w = std::numeric_limits<double>::quiet_NaN();
  expect_round_trip(recording);
  EXPECT_EQ(expected_reading(recording).counts[DropReason::not_finite], 7);
}

TEST_F(Uvfits, FreqselPicksTheFqRow) {
  style.parameters.emplace_back("FREQSEL");
  style.tunings.push_back({{5e8, 7e8}, {1e5, 1e5}});
  expect_round_trip(record_uvfits(style));
}

TEST_F(Uvfits, SourcesBringTheirOwnCentreAndFrequencyOffsets) {
  style.parameters.emplace_back("SOURCE");
  style.ra_deg = style.dec_deg = 0;
  style.sources = {{7, "3C286", 202, 30, {100, 200}, 1950}, {2, "M87", 187, 12}};
  Recording recording = record_uvfits(style);
  for (RecordedRow& row : recording.rows) row.field = row.antenna1 % 2;
  const auto path = write(recording);

  for (int i = 0; i < 6; ++i) recording.setups[0].frequency_hz[i] += i < 3 ? 100 : 200;
  expect_same(
      read_all(path, {.field = "3c286"}),
      expected_reading(recording, [](const RecordedRow& row, double) { return row.field == 0; }));
  const Observation observation = observation_of(path, {.field = "6"});
  EXPECT_EQ(observation.object, "3C286");
  EXPECT_DOUBLE_EQ(observation.phase_centre.ra_rad, 202 * degree_rad);
  EXPECT_EQ(observation.phase_centre.frame, "FK4");
  EXPECT_THAT(open_error<UsageError>(path),
              AllOf(HasSubstr("1 (M87), 6 (3C286)"), HasSubstr("--field")));

  style.sources.clear();
  EXPECT_THAT(open_error(write()), HasSubstr("no SU table"));
}

TEST_F(Uvfits, ReadsTheFrameFromUntidyCards) {
  style.cards = {"RA      = 04:14:37.7", "EQUINOX = 'B1950'", "VELREF  = 259"};
  Observation observation = observation_of(write());
  EXPECT_EQ(observation.phase_centre.frame, "FK4");
  EXPECT_EQ(observation.phase_centre.equinox, 1950);
  EXPECT_EQ(observation.spectral_frame, "TOPOCENT");

  style.cards = {"EPOCH   = 2.0D3", "RADESYS = 'icrs'", "SPECSYS = 'LSRK'"};
  observation = observation_of(write());
  EXPECT_EQ(observation.phase_centre.frame, "ICRS");
  EXPECT_EQ(observation.phase_centre.equinox, std::nullopt);
  EXPECT_EQ(observation.spectral_frame, "LSRK");
}

TEST_F(Uvfits, ReadsGzipWhateverItsName) {
  const Recording recording = record_uvfits(style);
  std::filesystem::rename(gzip_file(write(recording)), folder / "packed.Z");
  expect_same(read_all(folder / "packed.Z"), expected_reading(recording));
}

TEST_F(Uvfits, EveryTruncationShowsAtOpen) {
  const std::string whole = read_file(write());
  for (std::size_t size = 10; size < whole.size(); size += 397) {
    EXPECT_THAT(open_error(folder.write("cut", whole.substr(0, size))), HasSubstr("cut short"))
        << size;
  }
  const std::string packed = read_file(gzip_file(write()));
  for (const std::size_t size : {std::size_t{20}, packed.size() / 2, packed.size() - 2}) {
    EXPECT_THAT(open_error(folder.write("cut", packed.substr(0, size))), HasSubstr("cut short"))
        << size;
  }
}

TEST_F(Uvfits, DamagedHeadersAreReadOrRefusedCleanly) {
  const std::string whole = read_file(write());
  std::mt19937 random(5);
  int refused = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::string bytes = whole;
    bytes[random() % 64 * 80 + 27 + random() % 3] = "0123456789-. '"[random() % 14];
    try {
      const auto source = open_source({folder.write("damaged", bytes)}, {}, RunContext());
      while (source->next()) continue;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("damaged: "));
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST_F(Uvfits, IsDescribed) {
  const DatasetSummary summary = describe_dataset(write());
  EXPECT_EQ(summary.format, "UVFITS");
  EXPECT_EQ(summary.telescope, "TEST");
  EXPECT_EQ(summary.rows, 30);
  EXPECT_THAT(summary.antenna_names, ElementsAre("BR", "FD"));
  EXPECT_EQ(summary.time_steps, 3);
  EXPECT_NEAR(summary.end_time_s, first_time_s + 20, 1e-3);
  ASSERT_EQ(summary.fields.size(), 1);
  EXPECT_EQ(summary.fields[0].name, "Target");
  EXPECT_DOUBLE_EQ(summary.fields[0].direction->dec_rad, -30 * degree_rad);
  ASSERT_EQ(summary.windows.size(), 2);
  EXPECT_EQ(summary.windows[1].channels, 3);
  EXPECT_EQ(summary.windows[1].lowest_frequency_hz, 5.097e9);
  EXPECT_EQ(summary.windows[1].bandwidth_hz, 9e6);
  EXPECT_THAT(summary.windows[1].correlations, ElementsAre("RR", "LL", "RL", "LR"));
}

}  // namespace
}  // namespace uvsplat::test
