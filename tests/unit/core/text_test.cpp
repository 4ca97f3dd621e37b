#include "engine/core/text.hpp"

#include <cstdint>

#include <gtest/gtest.h>

namespace uvsplat {
namespace {

TEST(Text, OnlyOneOfAThingIsSingular) {
  EXPECT_EQ(counted(0, "plane"), "0 planes");
  EXPECT_EQ(counted(1, "major cycle"), "1 major cycle");
  EXPECT_EQ(counted(std::uint64_t{1} << 40U, "sample"), "1099511627776 samples");
}

}  // namespace
}  // namespace uvsplat
