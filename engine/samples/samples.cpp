#include "engine/samples/samples.hpp"

#include <numeric>

#include <fmt/core.h>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"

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
}};

}  // namespace

void SampleChunk::resize_rows(std::size_t rows) {
  uvw_m.resize(rows);
  time_s.resize(rows);
  antenna1.resize(rows);
  antenna2.resize(rows);
  value.resize(size());
  weight.resize(size());
}

std::vector<double> SampleChunk::inverse_wavelengths() const {
  std::vector<double> scales = frequency_hz;
  for (double& scale : scales) scale /= light_speed_m_s;
  return scales;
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
