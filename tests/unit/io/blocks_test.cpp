#include <algorithm>
#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "engine/samples/sample_cache.hpp"
#include "tests/support/files.hpp"
#include "tests/unit/io/ms_fixture.hpp"
#include "tests/unit/io/uvfits_fixture.hpp"

namespace uvsplat::test {
namespace {

/// Two interleaved setups of one shape, in the format that the parameter names.
class Blocks : public testing::TestWithParam<std::string> {
 protected:
  Blocks() {
    style.parameters.emplace_back("FREQSEL");
    style.tunings = {{}, {{2e8, 3e8}}};
    recording = record_uvfits(style, 4, 5);
    std::ranges::shuffle(recording.rows, std::mt19937(3));
  }

  std::filesystem::path write(std::string_view name = "data") const {
#ifdef UVSPLAT_MEASUREMENT_SETS
    if (GetParam() == "ms") {
      MsStyle ms;
      ms.fields.front().dec_rad += (style.dec_deg - UvfitsStyle().dec_deg) / 57;
      return write_ms(folder / name, recording, ms);
    }
#endif
    return write_uvfits(folder / name, recording, style);
  }
  std::unique_ptr<BlockSource> open(const BlockStage& stage, const Selection& selection = {}) {
    return open_source({write()}, selection, RunContext(), {}, stage);
  }

  ScratchFolder folder;
  UvfitsStyle style;
  Recording recording;
};

void expect_row(const VisBlock& block, std::size_t row, const Recording& recording) {
  const RecordedRow& truth = recording.rows.at(block.source_row[row]);
  const RecordedSetup& setup = recording.setups[truth.setup];
  ASSERT_EQ(block.correlations, setup.correlations);
  EXPECT_EQ(std::pair(block.antenna1[row], block.antenna2[row]),
            std::pair(truth.antenna1, truth.antenna2));
  EXPECT_NEAR(block.time_s[row], truth.time_s, 0.01);
  const auto [u, v, w] = block.uvw_m[row];
  EXPECT_LT(std::hypot(u - truth.uvw_m.u, v - truth.uvw_m.v, w - truth.uvw_m.w), 1e-3);
  std::size_t at = row * block.row_size();
  for (const Channel& channel : block.channels) {
    const auto found = std::ranges::find(setup.frequency_hz, channel.frequency_hz());
    ASSERT_NE(found, setup.frequency_hz.end());
    const std::size_t first = 4 * (found - setup.frequency_hz.begin());
    for (std::size_t i = first; i < first + 4; ++i, ++at) {
      EXPECT_EQ(block.value[at], truth.value[i]);
      // UVFITS flags by the weight.
      EXPECT_TRUE(truth.flag[i] || block.weight[at] == truth.weight[i]);
      EXPECT_EQ(block.flag[at] != 0, truth.flag[i]);
    }
  }
}

TEST_P(Blocks, HoldEachSelectedRowOnceWithAllItsCorrelations) {
  // The second window of a setup descends, so this range leaves a gap in the cells.
  for (const Selection& selection :
       {Selection(), Selection{.channels = IndexRange{1, 10}, .interval = IndexRange{1, 4}}}) {
    std::vector<std::uint64_t> wanted;
    for (std::size_t i = 0; i < recording.rows.size(); ++i) {
      const RecordedRow& row = recording.rows[i];
      if (row.antenna1 != row.antenna2 && (!selection.interval || row.time_s > first_time_s))
        wanted.push_back(i);
    }
    const auto source = open({}, selection);
    std::vector<std::uint64_t> found;
    while (const std::optional<VisBlock> block = source->next_block()) {
      const int setup = recording.rows.at(block->source_row.at(0)).setup;
      EXPECT_EQ(std::ssize(block->channels), selection.channels ? 5 - setup : 6);
      for (std::size_t row = 0; row < block->rows(); ++row) expect_row(*block, row, recording);
      std::ranges::copy(block->source_row, std::back_inserter(found));
    }
    EXPECT_THAT(found, testing::UnorderedElementsAreArray(wanted));
    EXPECT_EQ(source->fraction_read(), 1);
  }
}

/// Powers of two and quarter turns, which floats apply and undo exactly.
Complex exact_gain(int antenna, char hand, double time_s, double hz) {
  const auto step = static_cast<int>(std::lround((time_s - first_time_s) / 10));
  const int number = antenna + 2 * step + (hand == 'R' ? 1 : 0) + static_cast<int>(hz / 1e8);
  constexpr std::array<Complex, 5> gains{{{2, 0}, {0, 1}, {-0.5, 0}, {0, -4}, {1, 0}}};
  return gains.at(number % gains.size());
}

Complex baseline_gain(int first, int second, const std::string& hands, double time_s, double hz) {
  return exact_gain(first, hands[0], time_s, hz) *
         std::conj(exact_gain(second, hands[1], time_s, hz));
}

void undo_gains(VisBlock& block) {
  std::size_t at = 0;
  for (std::size_t row = 0; row < block.rows(); ++row) {
    for (const Channel& channel : block.channels) {
      for (const std::string& hands : block.correlations) {
        const Complex gain = baseline_gain(block.antenna1[row], block.antenna2[row], hands,
                                           block.time_s[row], channel.frequency_hz());
        block.value[at] /= gain;
        block.weight[at++] *= std::norm(gain);
      }
    }
  }
}

TEST_P(Blocks, AStageUndoesKnownGainsOnEveryPass) {
  const Reading truth = expected_reading(recording);
  for (RecordedRow& row : recording.rows) {
    const RecordedSetup& setup = recording.setups[row.setup];
    for (std::size_t i = 0; i < row.value.size(); ++i) {
      const Complex gain = baseline_gain(row.antenna1, row.antenna2, setup.correlations[i % 4],
                                         row.time_s, setup.frequency_hz[i / 4]);
      row.value[i] *= gain;
      row.weight[i] /= std::norm(gain);
    }
  }
  const auto source = open(undo_gains);
  expect_same(read_all(*source), truth);
  source->rewind();
  expect_same(read_all(*source), truth);
}

TEST_P(Blocks, StagesRunInTheOrderOfTheirChain) {
  const BlockStage add = [](VisBlock& block) {
    for (Complex& value : block.value) value += 1;
  };
  const BlockStage triple = [](VisBlock& block) {
    for (Complex& value : block.value) value *= 3;
  };
  const auto expect_offset = [&](const BlockStage& stage, float offset) {
    Reading truth = expected_reading(recording);
    for (Sample& sample : truth.samples) sample.value = 3.0F * sample.value + offset;
    expect_same(read_all(*open(stage)), truth);
  };
  expect_offset(add.then(triple), 3);
  expect_offset(triple.then(add), 1);
  expect_offset(add.then(BlockStage()).then(triple.then(add)), 4);
}

TEST_P(Blocks, AStageMayDropRowsAndReplaceTheChannels) {
  const auto first_channel_of_later_rows = [](VisBlock& block) {
    const VisBlock old = block;
    block.channels.resize(1);
    std::size_t kept = 0;
    for (std::size_t row = 0; row < old.rows(); ++row) {
      if (old.time_s[row] < first_time_s + 5) continue;
      copy_row_label(old, row, block, kept);
      std::copy_n(&old.value[row * old.row_size()], 4, &block.value[4 * kept]);
      std::copy_n(&old.weight[row * old.row_size()], 4, &block.weight[4 * kept]);
      std::copy_n(&old.flag[row * old.row_size()], 4, &block.flag[4 * kept++]);
    }
    block.resize(kept, 1);
  };
  Reading truth = expected_reading(recording, [&](const RecordedRow& row, double hz) {
    return row.time_s > first_time_s && hz == recording.setups[row.setup].frequency_hz[0];
  });
  // These are counted before any stage.
  truth.counts[DropReason::autocorrelation] =
      expected_reading(recording).counts[DropReason::autocorrelation];
  expect_same(read_all(*open(first_channel_of_later_rows)), truth);

  EXPECT_THROW(open([](VisBlock& block) { block.channels.resize(1); })->next(), std::logic_error);
}

bool same_bytes(const auto& a, const auto& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

void expect_same_bits(const SampleChunk& a, const SampleChunk& b) {
  EXPECT_EQ(std::tie(a.input, a.pointing, a.frequency_hz, a.source_row),
            std::tie(b.input, b.pointing, b.frequency_hz, b.source_row));
  EXPECT_EQ(std::tie(a.time_s, a.antenna1, a.antenna2), std::tie(b.time_s, b.antenna1, b.antenna2));
  EXPECT_TRUE(same_bytes(a.uvw_m, b.uvw_m));
  EXPECT_TRUE(same_bytes(a.value, b.value));
  EXPECT_TRUE(same_bytes(a.weight, b.weight));
  EXPECT_TRUE(same_bytes(a.remainder, b.remainder));
}

TEST_P(Blocks, TheFusedPathEqualsTheStagedOneBitForBit) {
  std::mt19937 random(5);
  std::normal_distribution<float> noise;
  for (RecordedRow& row : recording.rows) {
    for (Complex& value : row.value) value += Complex(noise(random), noise(random));
    if (random() % 9 == 0) row.uvw_m.v = std::numeric_limits<double>::quiet_NaN();
    // LL was never observed in the last three channels of one setup.
    for (int channel = 3; row.setup == 0 && channel < 6; ++channel)
      row.flag[4 * channel + 1] = true;
  }
  std::vector<std::filesystem::path> paths{write("first")};
  style.dec_deg += 0.01;
  paths.push_back(write("second"));
  for (const char* products : {"I", "IQUV", "LL"}) {
    Selection selection{.remainders = true, .products = parse_products(products)};
    selection.source_rows = true;
    if (selection.products.size() > 1) selection.channels = {1, 10};
    std::size_t staged_rows = 0;
    const auto fused = open_source(paths, selection, RunContext());
    const auto staged = open_source(paths, selection, RunContext(), {},
                                    [&](VisBlock& block) { staged_rows += block.rows(); });
    for (ProductChunks chunks; !(chunks = fused->next_products()).empty();) {
      const ProductChunks others = staged->next_products();
      ASSERT_EQ(others.size(), selection.products.size());
      for (std::size_t i = 0; i < chunks.size(); ++i) expect_same_bits(chunks[i], others[i]);
    }
    EXPECT_TRUE(staged->next_products().empty());
    EXPECT_EQ(staged_rows, 2 * 80U);
    EXPECT_EQ(fused->counts().describe(), staged->counts().describe());
  }
}

TEST_P(Blocks, FormedSamplesKeepTheirSourceRowsOnlyWhenAsked) {
  EXPECT_EQ(open({})->next_products().at(0).source_row.capacity(), 0U);

  Selection selection{.products = parse_products("IV")};
  selection.source_rows = true;
  const ProductChunks chunks = open({}, selection)->next_products();
  const std::vector<std::size_t> rows{1, 4, 30};
  const std::vector<std::size_t> channels{0};
  SampleCache cache(std::make_shared<ScratchFile>(folder.path()), 2);
  cache.append({{part_of(chunks.at(0), rows, channels)}, {part_of(chunks.at(1), rows, channels)}});
  std::vector<SampleSet> loaded;
  cache.load({0, 1}, loaded);

  for (const SampleChunk& chunk : {chunks.at(0), chunks.at(1), loaded.at(1).at(0)}) {
    ASSERT_EQ(chunk.source_row.size(), chunk.rows());
    ASSERT_GE(chunk.rows(), rows.size());
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      const RecordedRow& truth = recording.rows.at(chunk.source_row[row]);
      EXPECT_EQ(
          std::tie(chunk.antenna1[row], chunk.antenna2[row], chunk.frequency_hz[0]),
          std::tie(truth.antenna1, truth.antenna2, recording.setups[truth.setup].frequency_hz[0]));
      EXPECT_NEAR(chunk.time_s[row], truth.time_s, 0.01);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Uvfits, Blocks, testing::Values("uvfits"));
#ifdef UVSPLAT_MEASUREMENT_SETS
INSTANTIATE_TEST_SUITE_P(Ms, Blocks, testing::Values("ms"));
#endif

}  // namespace
}  // namespace uvsplat::test
