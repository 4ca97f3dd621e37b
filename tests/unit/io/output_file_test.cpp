#include "engine/formats/output_file.hpp"

#include <csignal>
#include <fstream>

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "engine/core/error.hpp"
#include "engine/formats/fits/fits_image.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/files.hpp"

namespace uvsplat::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::ptrdiff_t entries_in(const ScratchFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

/// Makes writes fail beyond a file size, as on a full disk.
class SmallDisk {
 public:
  explicit SmallDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &original_);
    const rlimit small{bytes, original_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  ~SmallDisk() {
    setrlimit(RLIMIT_FSIZE, &original_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit original_{};
};

TEST(OutputFile, ReplacesTheTargetOnlyOnCommit) {
  const ScratchFolder folder;
  const fs::path target = folder.write(std::string(255, 'n'), "old");
  for (const bool commit : {false, true}) {
    OutputFile output(target);
    std::ofstream(output.temporary_path()) << "new";
    EXPECT_EQ(read_file(target), "old");
    if (commit) output.commit();
  }
  EXPECT_EQ(read_file(target), "new");
  EXPECT_EQ(entries_in(folder), 1);
}

TEST(OutputFile, ADirectoryReplacesATableButNotOtherFiles) {
  const ScratchFolder folder;
  for (const std::string contents : {"first", "second", "abandoned"}) {
    OutputFile output(folder / "out.ms/", OutputKind::directory);
    fs::create_directory(output.temporary_path());
    std::ofstream(output.temporary_path() / "table.dat") << contents;
    if (contents != "abandoned") output.commit();
  }
  EXPECT_EQ(read_file(folder / "out.ms/table.dat"), "second");
  EXPECT_EQ(entries_in(folder), 1);
  EXPECT_THAT(
      message_of<ResourceError>([&] { check_writable(folder.path(), OutputKind::directory); }),
      HasSubstr("holds other files"));
}

TEST(OutputFile, WritesThroughASymbolicLink) {
  const ScratchFolder folder;
  fs::create_symlink(folder.write("real", "old"), folder / "link");
  write_text_file(folder / "link", "new");
  EXPECT_EQ(read_file(folder / "real"), "new");
}

TEST(OutputFile, UnwritableTargetsAreRefusedWithTheCause) {
  const ScratchFolder folder;
  const auto error = [](const fs::path& path) {
    return message_of<ResourceError>([&] { check_writable(path); });
  };
  EXPECT_THAT(error(folder.path()), HasSubstr("is a directory"));
  EXPECT_THAT(error(folder / "absent/out"), HasSubstr("does not exist"));
  EXPECT_THAT(error(folder / std::string(256, 'n')), HasSubstr("too long"));
  mkfifo((folder / "pipe").c_str(), 0600);
  EXPECT_THAT(error(folder / "pipe"), HasSubstr("pipe;"));
  check_writable(folder / "fine");
  EXPECT_EQ(entries_in(folder), 1);
}

TEST(OutputFile, AFullDiskKeepsTheOldFile) {
  const ScratchFolder folder;
  const fs::path target = folder.write("out", "old");
  std::vector<std::string> errors;
  // Both in the middle of the writing, and in the last flush.
  for (const rlim_t room : {rlim_t{1000}, rlim_t{43000}}) {
    const SmallDisk disk(room);
    errors.push_back(
        message_of<ResourceError>([&] { write_text_file(target, std::string(43100, 'x')); }));
    errors.push_back(message_of<ResourceError>(
        [&] { write_fits_image(target, HostImage({100, 100, 1e-6}), {}); }));
  }
  EXPECT_THAT(errors, testing::Each(HasSubstr("disk space")));
  EXPECT_EQ(read_file(target), "old");
  EXPECT_EQ(entries_in(folder), 1);
}

}  // namespace
}  // namespace uvsplat::test
