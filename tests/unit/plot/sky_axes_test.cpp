#include "engine/plot/sky_axes.hpp"

#include <gtest/gtest.h>

#include "engine/core/units.hpp"
#include "engine/plot/image_levels.hpp"

namespace uvsplat {
namespace {

TEST(SkyAxes, DirectionsInvertTheSineProjection) {
  const SkyDirection centre{1, -0.6};
  const double ra = 1.3;
  const double dec = -0.2;
  const Point offset{
      std::cos(dec) * std::sin(ra - 1),
      std::sin(dec) * std::cos(-0.6) - std::cos(dec) * std::sin(-0.6) * std::cos(ra - 1)};
  EXPECT_NEAR(direction_at(centre, offset)->ra_rad, ra, 1e-14);
  EXPECT_NEAR(direction_at(centre, offset)->dec_rad, dec, 1e-14);
  EXPECT_FALSE(direction_at(centre, {0.8, 0.8}));
}

TEST(SkyAxes, TicksAreRoundAndWrapAtZeroHours) {
  const double reach = 200 * arcsec_rad;
  const auto ticks = sky_ticks({}, SkyAxis::right_ascension, {reach, 0}, {-reach, 0}, 3);
  ASSERT_EQ(ticks.size(), 3);
  EXPECT_EQ(ticks[0].label, "23h59m50s");
  EXPECT_NEAR(ticks[0].place, 0.875, 1e-5);
  EXPECT_TRUE(sky_ticks({0, pi / 2}, SkyAxis::declination, {0, -reach}, {0, reach}, 3).empty());
}

TEST(PercentileLimits, LeaveOutBothTails) {
  HostImage ramp({101, 1, 1e-6});
  for (int x = 0; x <= 100; ++x) ramp.at(x, 0) = static_cast<float>(100 - x);
  EXPECT_EQ(percentile_limits(ramp, 90), std::pair(5.0, 95.0));
}

}  // namespace
}  // namespace uvsplat
