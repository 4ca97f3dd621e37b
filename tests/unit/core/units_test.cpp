#include "engine/core/units.hpp"

#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "engine/core/error.hpp"
#include "engine/core/geometry.hpp"
#include "tests/support/expect_error.hpp"

namespace uvsplat {
namespace {

using test::message_of;
using testing::HasSubstr;

TEST(Units, AnglesAreReadInEveryUnitAndCase) {
  for (const char* text : {"3600000000uas", "3.6e6mas", "3.6E6 MASEC", "3600asec", "3600ArcSec",
                           "60amin", "+60 arcmin", "1DEG", "0.017453292519943295rad"}) {
    EXPECT_NEAR(parse_angle_rad(text), pi / 180, 1e-16) << text;
  }
}

TEST(Units, BadAnglesShowAnExample) {
  for (const char* text : {"0.2", "0.2parsec", "mas", "nanmas", "1,5deg", ""}) {
    EXPECT_THAT(message_of<UsageError>([&] { parse_angle_rad(text); }), HasSubstr("0.2mas"));
  }
}

TEST(Units, FluxesAreReadUnlessAmbiguous) {
  EXPECT_DOUBLE_EQ(parse_flux_jy("2mjy"), 2e-3);
  EXPECT_DOUBLE_EQ(parse_flux_jy("5 uJy"), 5e-6);
  EXPECT_DOUBLE_EQ(parse_flux_jy("0.5"), 0.5);
  EXPECT_THAT(message_of<UsageError>([] { parse_flux_jy("1MJy"); }), HasSubstr("milli"));
}

TEST(Units, FormattedQuantitiesAreReadBack) {
  std::mt19937 random(1);
  for (int i = 0; i < 200; ++i) {
    const double value = std::pow(10.0, std::uniform_real_distribution(-13.0, 11.0)(random));
    EXPECT_NEAR(parse_angle_rad(format_angle(value)) / value, 1, 1e-3);
    EXPECT_NEAR(parse_flux_jy(format_flux(value)) / value, 1, 1e-3);
    EXPECT_NEAR(parse_frequency_hz(format_frequency(value)) / value, 1, 1e-3);
    EXPECT_NEAR(parse_duration_s(format_duration(value)) / value, 1, 1e-3);
  }
}

TEST(Geometry, NMinusOneKeepsItsDigitsInTinyFields) {
  EXPECT_DOUBLE_EQ(n_minus_1(1e-22), -0.5e-22);
  EXPECT_DOUBLE_EQ(n_minus_1(0.36), -0.2);
}

}  // namespace
}  // namespace uvsplat
