#include "engine/samples/samples.hpp"

#include <numeric>

#include <fmt/core.h>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "engine/samples/row_labels.hpp"

namespace uvsplat {
namespace {

struct ReasonNames {
  std::string_view key;
  std::string_view phrase;
};

constexpr std::array<ReasonNames, drop_reason_count> reason_names{{
    {"autocorrelation", "autocorrelations"},
    {"flagged_row", "in flagged rows"},
    {"flagged", "flagged"},
    {"bad_weight", "with a weight that is not finite and positive"},
    {"not_finite", "with a value or coordinate that is not finite"},
    {"outside_uv_range", "outside the uv range"},
    {"excluded", "excluded"},
    {"beyond_grid", "beyond the grid"},
    {"no_gain", "without a gain solution"},
}};

}  // namespace

std::size_t SampleChunk::row_bytes(std::size_t channel_count, ChunkExtras optional) {
  const std::size_t labels = sizeof(Uvw) + sizeof(double) + 2 * sizeof(std::int32_t);
  const std::size_t sample = sizeof(float) + sizeof(Complex) * (optional.remainders ? 2 : 1);
  return labels + (optional.source_rows ? sizeof(std::uint64_t) : 0) + channel_count * sample;
}

void SampleChunk::resize_rows(std::size_t rows, ChunkExtras optional) {
  resize_row_labels(*this, rows);
  value.resize(size());
  weight.resize(size());
  remainder.resize(optional.remainders ? size() : 0);
  source_row.resize(optional.source_rows ? rows : 0);
}

std::vector<double> SampleChunk::inverse_wavelengths() const {
  std::vector<double> scales = frequency_hz;
  for (double& scale : scales) scale /= light_speed_m_s;
  return scales;
}

SampleChunk part_of(const SampleChunk& chunk, std::span<const std::size_t> rows,
                    std::span<const std::size_t> channels) {
  SampleChunk part{.input = chunk.input, .pointing = chunk.pointing};
  for (const std::size_t channel : channels)
    part.frequency_hz.push_back(chunk.frequency_hz[channel]);
  part.resize_rows(rows.size(), chunk.extras());
  std::size_t target = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    copy_row_label(chunk, rows[i], part, i);
    for (const std::size_t channel : channels) {
      const std::size_t source = rows[i] * chunk.channels() + channel;
      part.value[target] = chunk.value[source];
      part.weight[target] = chunk.weight[source];
      if (!part.remainder.empty()) part.remainder[target] = chunk.remainder[source];
      ++target;
    }
  }
  return part;
}

double total_weight(const SampleSet& samples) {
  std::vector<double> totals(samples.size());
  parallel_for(samples.size(), [&](std::size_t i) {
    const BulkVector<float>& weights = samples[i].weight;
    std::array<double, 8> lanes{};
    std::size_t at = 0;
    for (; at + lanes.size() <= weights.size(); at += lanes.size()) {
      for (std::size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] += weights[at + lane];
    }
    for (; at < weights.size(); ++at) lanes[0] += weights[at];
    totals[i] = std::accumulate(lanes.begin(), lanes.end(), 0.0);
  });
  return std::accumulate(totals.begin(), totals.end(), 0.0);
}

std::string_view key_of(DropReason reason) {
  return reason_names.at(static_cast<int>(reason)).key;
}

SampleCounts& SampleCounts::operator+=(const SampleCounts& other) {
  kept += other.kept;
  for (std::size_t i = 0; i < drop_reason_count; ++i) dropped[i] += other.dropped[i];
  return *this;
}

std::string SampleCounts::describe() const {
  const std::string reasons = describe_dropped();
  return fmt::format("{} kept{}", kept, reasons.empty() ? "" : "; dropped: " + reasons);
}

std::string SampleCounts::describe_dropped() const {
  std::string text;
  for (std::size_t i = 0; i < drop_reason_count; ++i) {
    if (dropped[i] == 0) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", dropped[i], reason_names[i].phrase);
  }
  return text;
}

}  // namespace uvsplat
