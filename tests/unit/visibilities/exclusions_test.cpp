#include "engine/samples/exclusions.hpp"

#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "engine/core/error.hpp"
#include "engine/samples/cuts.hpp"
#include "engine/samples/ripple.hpp"
#include "engine/samples/span_index.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/files.hpp"
#include "tests/support/synthetic.hpp"

namespace uvsplat {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

SampleSet four_samples() {
  SampleChunk chunk = test::samples_at({{3, 4, 0}, {-3, -4, 0}, {-3, 4, 0}, {6, 8, 0}});
  chunk.value = {1, 1, 2, 2};
  chunk.antenna1 = {0, 0, 2, 1};
  chunk.antenna2 = {1, 2, 1, 2};
  chunk.time_s = {10, 10, 10, 20};
  return {chunk};
}

BulkVector<float> weights_after(const Exclusions& exclusions) {
  SampleSet samples = four_samples();
  SampleCounts counts{4};
  exclusion_stage(exclusions).apply(samples, counts);
  EXPECT_EQ(counts.kept, total_weight(samples));
  EXPECT_EQ(counts[DropReason::excluded], 4 - counts.kept);
  return samples.front().weight;
}

TEST(Exclusions, EachKindTakesItsOwnSamples) {
  EXPECT_THAT(weights_after({.uv = {Polygon({{2, 3}, {5, 3}, {2, 6}})}}), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(weights_after({.amplitude = {Polygon({{4, 1.5}, {6, 1.5}, {5, 3}})}}),
              ElementsAre(1, 1, 0, 1));
  EXPECT_THAT(weights_after({.baselines = {{1, 2}}}), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(weights_after({.baselines = {{2, 1, 20, 20}}}), ElementsAre(1, 1, 1, 0));
}

TEST(Exclusions, TheFirstProductsAmplitudesDecideForAllAndOnlyItIsCounted) {
  ProductChunks chunks(2, four_samples().front());
  chunks[1].value = {2, 2, 1, 1};
  SampleCounts counts{4};
  Exclusions exclusions;
  exclusions.amplitude = {Polygon({{4, 1.5}, {6, 1.5}, {5, 3}})};
  exclusion_stage(exclusions).then(uv_range_stage({0, 9})).apply(chunks, counts);
  for (const SampleChunk& chunk : chunks) EXPECT_THAT(chunk.weight, ElementsAre(1, 1, 0, 0));
  EXPECT_EQ(counts.describe(), "2 kept; dropped: 1 outside the uv range, 1 excluded");
}

TEST(Exclusions, ALassoThatGoesRoundTwiceStillHoldsItsMiddle) {
  const Polygon twice({{0, 0}, {4, 0}, {4, 4}, {0, 4}, {0, 0}, {4, 0}, {4, 4}, {0, 4}});
  EXPECT_TRUE(twice.contains({2, 2}));
  EXPECT_FALSE(twice.contains({5, 2}));
}

TEST(Exclusions, FilesReadBackExactly) {
  const test::ScratchFolder folder;
  const Exclusions written{{Polygon({{0.1, 1 / 3.0}, {-2e9, 1e-7}, {5, 6}})},
                           {Polygon({{1, 2}, {3, 4}, {5, 7}})},
                           {{3, 4}, {0, 9, 4845403412.123456, 4845403499.5}}};
  EXPECT_EQ(read_exclusions(folder.write("a", format_exclusions(written))), written);
  EXPECT_EQ(read_exclusions(folder.write("b",
                                         "\ufeff\r\nUVSPLAT exclusions 1\r\n\r\n"
                                         "# RFI\r\n\tBaseline 3, 4  # dead\r\n")),
            Exclusions({.baselines = {{3, 4}}}));
}

TEST(Exclusions, BadFilesNameTheLineAndTheCause) {
  const test::ScratchFolder folder;
  const auto message = [&](const std::string& text) {
    return test::message_of<InputError>([&] { read_exclusions(folder.write("cuts.txt", text)); });
  };
  const std::string heading = "uvsplat exclusions 1\n\n";
  EXPECT_THAT(message(""), HasSubstr("not 'uvsplat exclusions 1'"));
  EXPECT_THAT(message("uvsplat exclusions 2"), HasSubstr("update uvsplat"));
  EXPECT_THAT(message(heading + "uv 1 2 3 4"), HasSubstr("line 3: a region has 4 numbers"));
  EXPECT_THAT(message(heading + "uv 1 2 3 4 5 nan"), HasSubstr("'nan' is not a number"));
  EXPECT_THAT(message(heading + "baseline 1 2 9 8"), HasSubstr("a later end"));
  EXPECT_THAT(message(heading + "baseline 1.5 2"), HasSubstr("antenna numbers"));
  EXPECT_THAT(message(heading + "circle 1"), HasSubstr("'circle' is unknown"));
}

TEST(Ripple, SharesAddUpToOneAndRankTheirBaselines) {
  const SampleSet samples = four_samples();
  const ChunkValues model{{1, 0, 0, 0}};
  const ChunkValues pattern{{5, 1, {0, 7}, 1.5}};
  const ChunkShares shares = ripple_shares(samples, model, pattern);
  EXPECT_THAT(shares.front(), ElementsAre(0, 0.25, 0, 0.75));
}

/// Ten antennas and twenty times, with one channel. Rows in `bad` have fifty times the others'
/// share.
std::vector<RippleSource> culprits_of(const BaselineSpan& bad) {
  SampleSet samples(1);
  SampleChunk& chunk = samples.front();
  chunk.frequency_hz = {1e9};
  chunk.resize_rows(std::size_t{20} * 45);
  ChunkShares shares(1, BulkVector<float>(chunk.rows()));
  std::size_t row = 0;
  for (int time = 0; time < 20; ++time) {
    for (int a = 0; a < 10; ++a) {
      for (int b = a + 1; b < 10; ++b, ++row) {
        std::tie(chunk.time_s[row], chunk.antenna1[row], chunk.antenna2[row], chunk.weight[row]) =
            std::tuple(time, a, b, 1);
        const bool is_bad = (bad.antenna1 == any_antenna || bad.antenna1 == a) &&
                            (bad.antenna2 == a || bad.antenna2 == b) && time >= bad.start_s &&
                            time <= bad.end_s;
        shares[0][row] = is_bad ? 50 : 1;
      }
    }
  }
  const float all = std::accumulate(shares[0].begin(), shares[0].end(), 0.0F);
  for (float& share : shares[0]) share /= all;
  return find_culprits(samples, shares, {}, 5);
}

TEST(Ripple, BlamesABaselineOrAnAntennaOnlyWhileItIsBad) {
  for (const BaselineSpan& bad :
       {BaselineSpan{2, 7, 0, 19}, {2, 7, 4, 9}, {any_antenna, 3, 5, 7}}) {
    const std::vector<RippleSource> sources = culprits_of(bad);
    ASSERT_EQ(sources.size(), 1);
    EXPECT_EQ(sources[0].span, bad);
  }
  EXPECT_TRUE(culprits_of({2, 7, 30, 40}).empty());
}

TEST(Exclusions, AnyNumberOfSpansFindTheRowsThatAPlainSearchDoes) {
  std::mt19937 random(1);
  const auto draw = [&](int count) { return static_cast<int>(random() % count); };
  Exclusions exclusions;
  for (int i = 0; i < 300; ++i) {
    const double start_s = draw(1000);
    exclusions.baselines.push_back(
        {draw(5) - 1, draw(5) - 1, start_s, start_s + draw(i % 30 == 0 ? 200 : 10)});
  }
  const SpanIndex index(exclusions);
  for (int i = 0; i < 3000; ++i) {
    const int a = draw(4);
    const int b = (a + 1 + draw(3)) % 4;
    const double time_s = draw(1100);
    const auto expected =
        std::ranges::count_if(exclusions.baselines, [&](const BaselineSpan& span) {
          const auto has = [&](int named) {
            return named == any_antenna || named == a || named == b;
          };
          return has(span.antenna1) && has(span.antenna2) &&
                 (span.antenna1 != span.antenna2 || span.antenna1 == any_antenna) &&
                 time_s >= span.start_s && time_s <= span.end_s;
        });
    int found = 0;
    index.for_each_at(a, b, time_s, [&](const BaselineSpan&) { ++found; });
    ASSERT_EQ(found, expected);
  }
}

}  // namespace
}  // namespace uvsplat
