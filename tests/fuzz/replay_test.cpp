#include <filesystem>

#include <gtest/gtest.h>

#include "tests/fuzz/targets.hpp"
#include "tests/support/files.hpp"

namespace uvsplat::fuzz {
namespace {

TEST(FuzzCorpus, EachFileIsAcceptedOrRefusedAsItsNameSays) {
  for (const Target& target : targets()) {
    int accepted = 0;
    const auto folder = std::filesystem::path(UVSPLAT_FUZZ_CORPUS) / target.name;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
      SCOPED_TRACE(file.string());
      const bool good = !file.filename().string().starts_with("bad-");
      EXPECT_NO_THROW(EXPECT_EQ(accepts(target, test::read_file(file)), good));
      accepted += good ? 1 : 0;
    }
    EXPECT_GT(accepted, 0) << target.name << " needs a good seed";
  }
}

}  // namespace
}  // namespace uvsplat::fuzz
