#include "tests/unit/io/recording.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <tuple>
#include <utility>

#include <gtest/gtest.h>

namespace uvsplat::test {
namespace {

std::vector<std::size_t> parallel_hands(const std::vector<std::string>& names) {
  std::vector<std::size_t> hands;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == "I") return {i};
    if (names[i].size() == 2 && names[i][0] == names[i][1]) hands.push_back(i);
  }
  return hands;
}

std::optional<DropReason> reason_to_drop(const RecordedRow& row,
                                         const std::vector<std::size_t>& cells) {
  if (row.antenna1 == row.antenna2) return DropReason::autocorrelation;
  if (row.flagged) return DropReason::flagged_row;
  for (const std::size_t i : cells) {
    if (row.flag[i]) return DropReason::flagged;
  }
  for (const std::size_t i : cells) {
    if (!std::isfinite(row.weight[i]) || row.weight[i] <= 0) return DropReason::bad_weight;
  }
  for (const std::size_t i : cells) {
    if (!std::isfinite(std::abs(row.value[i]) + row.uvw_m.u + row.uvw_m.v + row.uvw_m.w)) {
      return DropReason::not_finite;
    }
  }
  return {};
}

void fill_cells(RecordedRow& row, std::size_t count, std::mt19937& random) {
  const auto whole = [&](int low, int high) {
    return static_cast<float>(std::uniform_int_distribution(low, high)(random));
  };
  row.uvw_m = {10.0 * whole(-100, 100), 10.0 * whole(-100, 100), 10.0 * whole(-100, 100)};
  for (std::size_t i = 0; i < count; ++i) {
    row.value.emplace_back(whole(-50, 50), whole(-50, 50));
    row.weight.push_back(whole(1, 9));
    row.flag.push_back(whole(0, 9) == 0);
  }
}

class Transcript : public Observer {
 public:
  void notice(std::string_view message) override { text.append(message) += '\n'; }
  void warning(std::string_view message) override { notice(message); }

  std::string text;
};

}  // namespace

Recording record(std::vector<RecordedSetup> setups, int times, int antennas, unsigned seed) {
  Recording recording{std::move(setups)};
  std::mt19937 random(seed);
  for (int time = 0; time < times; ++time) {
    for (int baseline = 0; baseline < antennas * antennas; ++baseline) {
      if (baseline / antennas > baseline % antennas) continue;
      int id = 0;
      for (const RecordedSetup& setup : recording.setups) {
        RecordedRow row{.setup = id++,
                        .antenna1 = baseline / antennas,
                        .antenna2 = baseline % antennas,
                        .time_s = first_time_s + 10 * time};
        fill_cells(row, setup.frequency_hz.size() * setup.correlations.size(), random);
        recording.rows.push_back(std::move(row));
      }
    }
  }
  return recording;
}

Reading expected_reading(const Recording& recording, const Keep& keep) {
  Reading reading;
  for (const RecordedRow& row : recording.rows) {
    const RecordedSetup& setup = recording.setups[row.setup];
    for (std::size_t channel = 0; channel < setup.frequency_hz.size(); ++channel) {
      if (keep && !keep(row, setup.frequency_hz[channel])) continue;
      std::vector<std::size_t> cells = parallel_hands(setup.correlations);
      for (std::size_t& i : cells) i += channel * setup.correlations.size();
      if (const auto reason = reason_to_drop(row, cells)) {
        ++reading.counts[*reason];
        continue;
      }
      ++reading.counts.kept;
      const float weight = std::min(row.weight[cells.front()], row.weight[cells.back()]);
      reading.samples.push_back({row.time_s, row.antenna1, row.antenna2,
                                 setup.frequency_hz[channel], row.uvw_m,
                                 (row.value[cells.front()] + row.value[cells.back()]) / 2.0F,
                                 cells.size() == 2 ? 4 * weight : weight});
    }
  }
  return reading;
}

Reading read_all(VisibilitySource& source) {
  Reading reading;
  while (const std::optional<SampleChunk> chunk = source.next()) {
    EXPECT_TRUE(chunk->size() > 0 && chunk->size() <= 1 << 19) << chunk->size();
    EXPECT_EQ(chunk->value.size(), chunk->size());
    for (std::size_t i = 0; i < chunk->size(); ++i) {
      const std::size_t row = i / chunk->channels();
      const Uvw& uvw = chunk->uvw_m[row];
      EXPECT_TRUE(std::isfinite(uvw.u + uvw.v + uvw.w));
      if (chunk->weight[i] == 0) {
        EXPECT_EQ(chunk->value[i], Complex());
        continue;
      }
      reading.samples.push_back({chunk->time_s[row], chunk->antenna1[row], chunk->antenna2[row],
                                 chunk->frequency_hz[i % chunk->channels()], uvw, chunk->value[i],
                                 chunk->weight[i]});
    }
  }
  EXPECT_EQ(source.fraction_read(), 1);
  reading.counts = source.counts();
  return reading;
}

Reading read_all(const std::filesystem::path& path, const Selection& selection) {
  return read_all(*open_source({path}, selection, RunContext()));
}

void expect_same(Reading actual, Reading expected, double uvw_tolerance_m) {
  EXPECT_EQ(actual.counts.kept, expected.counts.kept);
  EXPECT_EQ(actual.counts.describe_dropped(), expected.counts.describe_dropped());
  ASSERT_EQ(actual.samples.size(), expected.samples.size());
  ASSERT_FALSE(expected.samples.empty());
  const auto key = [](const Sample& sample) {
    return std::tuple(std::llround(sample.time_s * 10), sample.antenna1, sample.antenna2,
                      std::llround(sample.frequency_hz));
  };
  std::ranges::sort(actual.samples, {}, key);
  std::ranges::sort(expected.samples, {}, key);
  for (std::size_t i = 0; i < actual.samples.size(); ++i) {
    const Sample& a = actual.samples[i];
    const Sample& b = expected.samples[i];
    ASSERT_EQ(key(a), key(b));
    ASSERT_EQ(a.value, b.value) << i;
    ASSERT_EQ(a.weight, b.weight) << i;
    ASSERT_LE(std::hypot(a.uvw_m.u - b.uvw_m.u, a.uvw_m.v - b.uvw_m.v, a.uvw_m.w - b.uvw_m.w),
              uvw_tolerance_m)
        << i;
  }
}

Observation observation_of(const std::filesystem::path& path, const Selection& selection) {
  return open_source({path}, selection, RunContext())->observation();
}

std::string notices_of(const std::filesystem::path& path, const Selection& selection) {
  Transcript transcript;
  open_source({path}, selection, RunContext(transcript));
  return transcript.text;
}

}  // namespace uvsplat::test
