#include "engine/core/text.hpp"

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <random>

#include <gtest/gtest.h>

#include "engine/formats/text/text_file.hpp"

namespace uvsplat {
namespace {

TEST(Text, OnlyOneOfAThingIsSingular) {
  EXPECT_EQ(counted(0, "plane"), "0 planes");
  EXPECT_EQ(counted(1, "major cycle"), "1 major cycle");
  EXPECT_EQ(counted(std::uint64_t{1} << 40U, "sample"), "1099511627776 samples");
}

TEST(Text, AQuotedWordIsReadBackAsItWas) {
  const std::vector<std::string> pieces{"a", " ", "\"", "'",    "\\",     "\\x41", "$",
                                        "#", ",", "[",  "\n",   "\r",     "\t",    "é",
                                        "µ", "–", "“",  "\xff", "\u00a0", ";"};
  std::mt19937 random(1);
  std::vector<std::string> words(500);
  const auto path = std::filesystem::path(testing::TempDir()) /
                    ("quoted" + std::to_string(std::random_device()()));
  {
    std::ofstream file(path, std::ios::binary);
    file << "uvsplat words 1\n";
    for (std::string& word : words) {
      for (auto left = 1 + random() % 4; left > 0; --left) word += pieces[random() % pieces.size()];
      file << quoted_text(word) << ' ';
    }
  }
  EXPECT_EQ(read_statements(path, "words").at(0).words, words);
  std::filesystem::remove(path);
  EXPECT_EQ(quoted_text("café 1.txt"), "\"café 1.txt\"");
}

}  // namespace
}  // namespace uvsplat
