#include <random>

#include <gtest/gtest.h>

#include "engine/calibration/antenna_solver.hpp"
#include "engine/calibration/schedule.hpp"
#include "engine/core/error.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

using Gain = BaselineSums::Gain;

TEST(AntennaSolver, FindsAnyGainsOnAnyClosedArray) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit;
  for (int trial = 0; trial < 200; ++trial) {
    const int antennas = 4 + trial % 20;
    const bool amplitudes = trial % 2 == 0;
    std::vector<Gain> truth(antennas);
    for (Gain& gain : truth)
      gain = std::polar(amplitudes ? 0.5 + unit(random) : 1, 2 * pi * unit(random));
    BaselineSums sums(antennas);
    for (int p = 0; p < antennas; ++p) {
      for (int q = p + 1; q < antennas; ++q) {
        const auto power = static_cast<float>(0.1 + unit(random));
        if (q - p <= 3 || unit(random) < 0.5)
          sums.add(p, q, power * Complex(truth[p] * std::conj(truth[q])), power);
      }
    }
    const std::vector<Gain> found = solve_antennas(sums, amplitudes, 1e-9);
    for (int p = 1; p < antennas; ++p)
      ASSERT_LT(std::abs(found[p] * std::conj(found[0]) - truth[p] * std::conj(truth[0])), 1e-5)
          << "trial " << trial;
  }
}

TEST(AntennaSolver, AChainThatHangsFromATriangleHasNoClosure) {
  BaselineSums sums(5);
  for (const auto [p, q] : {std::array{0, 1}, {1, 2}, {0, 2}, {2, 3}, {3, 4}}) sums.add(p, q, 1, 1);
  sums.keep_with_partners(2);
  const std::vector<Gain> found = solve_antennas(sums, false, 1e-9);
  EXPECT_EQ(found, (std::vector<Gain>{1, 1, 1, 0, 0}));
}

TEST(Schedule, IsReadAsPeopleTypeIt) {
  for (const char* text :
       {"p:5min,p:int,ap:scan", "P:300s, p: INT; AP:Scan", "p:5 min p:int ap:scan"})
    EXPECT_EQ(format_schedule(parse_schedule(text)), "p:5min,p:int,ap:scan") << text;
  for (const char* text : {"", "p", "p:5", "p:-5min", "a:int", "auto,p:int"})
    EXPECT_THROW(parse_schedule(text), UsageError) << text;
}

TEST(Schedule, AnIntervalHoldsWholeScansOrAPartOfOne) {
  GainAxes axes;
  axes.integration_s = 10;
  axes.times_s = {0, 10, 20, 30, 200, 210, 400, 410};
  axes.scans = {{0, 4}, {4, 6}, {6, 8}};
  const auto starts = [&](double seconds) {
    std::vector<int> found;
    const std::vector<IndexRange> intervals =
        split_into_intervals(axes, {SolutionInterval::Kind::time, seconds});
    std::ranges::transform(intervals, std::back_inserter(found), &IndexRange::begin);
    return found;
  };
  EXPECT_EQ(starts(20), (std::vector{0, 2, 4, 6}));
  EXPECT_EQ(starts(210), (std::vector{0, 4, 6}));
  EXPECT_EQ(starts(300), (std::vector{0, 6}));
}

}  // namespace
}  // namespace uvsplat
