#include "engine/clean/clean_history.hpp"

#include <cmath>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "engine/clean/clean_settings.hpp"
#include "engine/core/error.hpp"
#include "tests/support/expect_error.hpp"

namespace uvsplat::test {
namespace {

/// From each cycle's peak and rms.
std::vector<CycleRecord> history(std::initializer_list<std::pair<double, double>> cycles) {
  std::vector<CycleRecord> records;
  for (const auto& [peak, rms] : cycles) records.push_back({.peak_jy = peak, .rms_jy = rms});
  return records;
}

TEST(CleanHistory, DivergenceNeedsBothPeakAndRmsToGrow) {
  EXPECT_TRUE(has_diverged(history({{10, 1}, {2, 0.3}, {-6, 0.6}})));
  EXPECT_TRUE(has_diverged(history({{10, 1}, {2, 0.3}, {2.6, 0.34}, {3.4, 0.39}})));
  EXPECT_TRUE(has_diverged(history({{10, 1}, {0, INFINITY}})));
  EXPECT_FALSE(has_diverged(history({{10, 1}, {2, 0.3}, {-6, 0.31}})));
  EXPECT_FALSE(has_diverged(history({{10, 1}, {2, 0.3}, {2.2, 0.5}})));
  EXPECT_FALSE(has_diverged(history({{10, 1}, {1e-6, 1e-7}, {4e-6, 3e-7}})));
}

TEST(CleanHistory, EitherANewPeakOrANewRmsIsProgress) {
  EXPECT_TRUE(has_stalled(history({{2, 1}, {2, 1}, {3, 1}, {2, 2}, {2, 1}, {2, 1}})));
  EXPECT_FALSE(has_stalled(history({{2, 1}, {2, 1}, {1, 1}, {2, 2}, {2, 1}, {2, 1}})));
  EXPECT_FALSE(has_stalled(history({{2, 1}, {2, 1}, {3, 0.9}, {2, 2}, {2, 1}, {2, 1}})));
}

TEST(CleanHistory, ReportKeysAreTheEnumeratorsNames) {
  EXPECT_EQ(report_key(CleanStop::threshold), "threshold");
  EXPECT_EQ(report_key(CleanStop::major_cycle_limit), "major_cycle_limit");
  EXPECT_EQ(report_key(CleanStop::diverged), "diverged");
}

TEST(CleanSettings, AValueOutOfRangeIsRefusedByName) {
  const std::vector<std::pair<CleanSettings, const char*>> cases{
      {{.niter = -1}, "--niter"},
      {{.nmiter = -1}, "--nmiter"},
      {{.gain = 0}, "--gain"},
      {{.gain = NAN}, "--gain"},
      {{.mgain = 1.1}, "--mgain"},
      {{.threshold_jy = -1}, "--threshold"},
      {{.auto_threshold_sigma = INFINITY}, "--auto-threshold"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(message_of<UsageError>([&] { validate(bad.first); }),
                testing::StartsWith(bad.second));
  }
  EXPECT_NO_THROW(validate({.gain = 1, .mgain = 1}));
}

}  // namespace
}  // namespace uvsplat::test
