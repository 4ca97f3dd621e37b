#include <fstream>
#include <map>

#include <gmock/gmock.h>

#include "engine/formats/datasets/describe.hpp"
#include "tests/support/files.hpp"
#include "tests/unit/io/ms_fixture.hpp"

namespace uvsplat::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::map<fs::path, std::string> files_in(const fs::path& folder) {
  std::map<fs::path, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path()] = read_file(entry.path());
  }
  return files;
}

class AwkwardSet : public testing::Test {
 protected:
  fs::path write() const { return write_ms(folder / "data.ms", recording, style); }

  ScratchFolder folder;
  MsStyle style{.storage = MsStorage::tiled};
  Recording recording = record({{{1e9, 2e9, 3e9, 4e9}, {"RR", "LL"}}}, 8);
};

TEST_F(AwkwardSet, ReadingChangesNoFileAndNeedsNoWritePermission) {
  const fs::path path = write();
  const auto before = files_in(path);
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(9);
  for (const auto& [file, bytes] : before) {
    fs::last_write_time(file, long_ago);
    fs::permissions(file, fs::perms::owner_read);
  }
  expect_same(read_all(path / ""), expected_reading(recording));
  EXPECT_TRUE(files_in(path) == before);
  for (const auto& [file, bytes] : before) EXPECT_LE(fs::last_write_time(file), long_ago) << file;
}

TEST_F(AwkwardSet, ALockFileIsNeverCreated) {
  const fs::path path = write();
  fs::remove(path / "table.lock");
  expect_same(read_all(path), expected_reading(recording));
  EXPECT_FALSE(fs::exists(path / "table.lock"));
}

TEST_F(AwkwardSet, IdsAreCheckedAgainstTheirTables) {
  recording.rows[9].field = -1;
  EXPECT_THAT(open_error(write()), HasSubstr("row -1 of its FIELD table"));
  recording.rows[9].field = 0;
  style.antennas = 0;
  const fs::path path = write();
  fs::remove(path / "ANTENNA/table.lock");
  EXPECT_THAT(open_error(path), HasSubstr("ANTENNA table, which shows 0 rows; its table.lock"));
}

TEST_F(AwkwardSet, AFileThatIsCutShortShowsAtOpen) {
  int refused = 0;
  for (const auto& [file, bytes] : files_in(write())) {
    const std::string name = file.filename();
    if (file.parent_path() != folder / "data.ms" ||
        (name != "table.dat" && !name.ends_with("TSM1")))
      continue;
    fs::resize_file(file, bytes.size() / 2);
    EXPECT_THAT(open_error(folder / "data.ms"), HasSubstr("cut short")) << file;
    std::ofstream(file, std::ios::binary) << bytes;
    ++refused;
  }
  EXPECT_EQ(refused, 4);
}

TEST_F(AwkwardSet, DyscoIsReadUnlessItIsCutShort) {
  style.storage = MsStorage::dysco;
  const fs::path path = write();
  const Reading actual = read_all(path);
  const Reading expected = expected_reading(recording);
  ASSERT_EQ(actual.samples.size(), expected.samples.size());
  for (std::size_t i = 0; i < actual.samples.size(); ++i) {
    ASSERT_LT(std::abs(actual.samples[i].value - expected.samples[i].value), 0.05);
  }
  fs::resize_file(path / "table.f1", fs::file_size(path / "table.f1") - 1);
  EXPECT_THAT(open_error(path), HasSubstr("Dysco file of the column DATA is cut short"));
}

TEST_F(AwkwardSet, AMissingStorageManagerIsNamed) {
  const fs::path path = write();
  std::string description = read_file(path / "table.dat");
  description.replace(description.rfind("TiledShapeStMan"), 15, "NotPresentStMan");
  std::ofstream(path / "table.dat", std::ios::binary) << description;
  EXPECT_THAT(open_error(path), testing::ContainsRegex("storage manager [Nn]ot[Pp]resent"));
}

TEST_F(AwkwardSet, CellsOfTheWrongShapeAreRefused) {
  for (const MsStorage storage : {MsStorage::standard, MsStorage::tiled}) {
    style.storage = storage;
    recording.rows[12].value.resize(4);
    EXPECT_THAT(message_of<InputError>([&] { read_all(write()); }),
                HasSubstr("shape [2, 2] in row 12"));
  }
  recording.setups[0].frequency_hz.pop_back();
  EXPECT_THAT(open_error(write()), HasSubstr("implies [2, 3]"));
}

TEST_F(AwkwardSet, SubtablesAndIncompleteSetsAreNamed) {
  const fs::path path = write();
  EXPECT_THAT(open_error(path / "FIELD"), HasSubstr("is a subtable"));
  EXPECT_THAT(open_error(path / "table.dat"), HasSubstr("name the Measurement Set's folder"));
  fs::rename(path / "POLARIZATION", folder / "alone");
  EXPECT_THAT(open_error(path), HasSubstr("POLARIZATION table is missing"));
  EXPECT_THAT(open_error(folder / "alone"), HasSubstr("no visibilities"));
}

TEST_F(AwkwardSet, SetsWithNothingToImageAreRefusedButDescribed) {
  recording.setups[0].frequency_hz[1] = 0;
  EXPECT_THAT(open_error(write()), HasSubstr("channel at 0 Hz"));
  style.data_columns = {"FLOAT_DATA"};
  EXPECT_THAT(open_error(write()), HasSubstr("single-dish"));
  EXPECT_EQ(describe_dataset(write()).rows, 80);
  style.data_columns = {"DATA"};
  recording.rows.clear();
  EXPECT_THAT(open_error(write()), HasSubstr("has no rows"));
  EXPECT_EQ(describe_dataset(write()).rows, 0);
}

}  // namespace
}  // namespace uvsplat::test
