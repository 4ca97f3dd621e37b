#include "engine/samples/stokes.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <random>

#include <gtest/gtest.h>

#include "tests/unit/io/recording.hpp"

namespace uvsplat::test {
namespace {

using Limits = std::numeric_limits<float>;

void spoil(RecordedRow& row, std::mt19937& random) {
  constexpr std::array awkward{0.0F, -1.0F, Limits::infinity(), -Limits::infinity(),
                               Limits::quiet_NaN()};
  for (std::size_t i = 0; i < row.value.size(); ++i) {
    if (random() % 8 == 0) row.weight[i] = awkward[random() % awkward.size()];
    if (random() % 8 == 0) row.value[i].real(awkward[random() % awkward.size()]);
    if (random() % 8 == 0) row.value[i].imag(awkward[random() % awkward.size()]);
  }
}

TEST(Stokes, FollowsTheRulesForAnyCorrelationsAndAwkwardNumbers) {
  std::mt19937 random(4);
  for (const std::vector<std::string>& names :
       std::vector<std::vector<std::string>>{{"YY"},
                                             {"LL", "RR"},
                                             {"Q", "XX", "I"},
                                             {"XX", "XY", "YX", "YY"},
                                             {"XY", "YY", "YX", "XX", "V"}}) {
    constexpr std::size_t channels = 1003;
    Recording recording = record({{std::vector<double>(channels), names}}, 1, 2);
    recording.rows = {recording.rows[1]};
    RecordedRow& row = recording.rows[0];
    spoil(row, random);
    const VisBlock cells{.correlations = names,
                         .value = {row.value.begin(), row.value.end()},
                         .weight = {row.weight.begin(), row.weight.end()},
                         .flag = {row.flag.begin(), row.flag.end()}};
    std::vector<Complex> value(channels, 1);
    std::vector<float> weight(channels, 1);
    SampleCounts counts;
    // In runs of every short length, from the last, so that a write past a run's end would show.
    for (std::size_t end = channels, length = 1; end > 0; ++length) {
      const std::size_t count = std::min(length, end);
      end -= count;
      form_product(cells, *find_hands(names), end, count, &value[end], &weight[end], counts);
    }

    const Reading expected = expected_reading(recording);
    EXPECT_EQ(counts.describe_dropped(), expected.counts.describe_dropped());
    std::size_t kept = 0;
    for (std::size_t i = 0; i < channels; ++i) {
      const Sample sample = weight[i] != 0 ? expected.samples.at(kept++) : Sample();
      ASSERT_EQ(value[i], sample.value);
      ASSERT_EQ(weight[i], sample.weight);
    }
    EXPECT_EQ(kept, expected.counts.kept);
  }
}

TEST(Stokes, TheLargestNumbersNeverBecomeInfinite) {
  const VisBlock cells{.correlations = {"RR", "LL"},
                       .value = {Limits::max(), Limits::max(), 1, 1},
                       .weight = {1, 2, Limits::max(), Limits::max()},
                       .flag = {0, 0, 0, 0}};
  std::array<Complex, 2> value;
  std::array<float, 2> weight{};
  SampleCounts counts;
  form_product(cells, {0, 1}, 0, 2, value.data(), weight.data(), counts);
  EXPECT_EQ(value[0], Limits::max());
  EXPECT_EQ(weight, (std::array{4.0F, 0.0F}));
  EXPECT_EQ(counts[DropReason::bad_weight], 1);
}

}  // namespace
}  // namespace uvsplat::test
