#include "jobs/search/assembler.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"

namespace uvsplat::search {
namespace {

/// How far one spectral window may run ahead of another: several of a reader's chunks.
constexpr std::size_t max_lead_samples = std::size_t{1} << 20;
constexpr std::size_t min_lead_steps = 4;

}  // namespace

Assembler::Assembler(const SearchBand& band, int longest_gap)
    : band_(band),
      longest_gap_(longest_gap),
      latest_s_(band.channels()),
      fewest_channels_(band.channels()) {}

Integration& Assembler::integration_at(double time_s) {
  const double half_step_s = band_.step_s / 2;
  if (handed_s_ && time_s < *handed_s_ + half_step_s) {
    throw InputError(fmt::format(
        "the data are not in order of time: a row comes {} too late; sort them by time, with all "
        "spectral windows in one file, or choose one window with --spws",
        format_duration(*handed_s_ + band_.step_s - time_s)));
  }
  const auto near = waiting_.lower_bound(time_s - half_step_s);
  if (near != waiting_.end() && near->first < time_s + half_step_s) return near->second;
  Integration& made = waiting_[time_s] = std::exchange(spare_, {});
  made.time_s = time_s;
  made.baselines.clear();
  made.value.clear();
  made.weight.clear();
  return made;
}

std::size_t Assembler::place_of(const Baseline& baseline) {
  const auto [found, added] =
      places_.try_emplace({baseline.antenna1, baseline.antenna2}, baselines_.size());
  if (added) baselines_.push_back(baseline);
  baselines_[found->second] = baseline;
  return found->second;
}

void Assembler::add(const SampleChunk& chunk) {
  std::vector<std::size_t> channels;
  channels.reserve(chunk.channels());
  for (const double hz : chunk.frequency_hz)
    channels.push_back(std::ranges::upper_bound(band_.frequency_hz, hz) -
                       band_.frequency_hz.begin() - 1);
  fewest_channels_ = std::min(fewest_channels_, chunk.channels());
  double latest_s = 0;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const auto weights = std::span(chunk.weight).subspan(row * channels.size(), channels.size());
    // A row with broken coordinates has no time either.
    if (chunk.time_s[row] == 0 && std::ranges::max(weights) <= 0) continue;
    latest_s = std::max(latest_s, chunk.time_s[row]);
    Integration& target = integration_at(chunk.time_s[row]);
    const auto values = std::span(chunk.value).subspan(row * channels.size(), channels.size());
    // Correlators fill a lost dump with zeros, which would pass for the steady sky going out.
    const bool blank =
        std::ranges::all_of(values, [](Complex value) { return value == Complex(); });
    if (blank || std::ranges::max(weights) <= 0) continue;
    const std::size_t place =
        place_of({chunk.antenna1[row], chunk.antenna2[row], chunk.uvw_m[row]});
    if (target.baselines.size() < baselines_.size()) {
      target.baselines.insert(target.baselines.end(),
                              baselines_.begin() + std::ssize(target.baselines), baselines_.end());
      target.value.resize(baselines_.size() * band_.channels());
      target.weight.resize(target.value.size());
    }
    target.baselines[place] = baselines_[place];
    for (std::size_t i = 0; i < channels.size(); ++i) {
      const std::size_t at = place * band_.channels() + channels[i];
      target.value[at] = values[i];
      target.weight[at] = weights[i];
    }
  }
  for (const std::size_t channel : channels)
    latest_s_[channel] = std::max(latest_s_[channel], latest_s);
}

bool Assembler::hand_on(Ring& ring) {
  if (waiting_.empty()) return false;
  const auto oldest = waiting_.begin();
  const std::size_t max_waiting =
      min_lead_steps + max_lead_samples / (fewest_channels_ * (baselines_.size() + 1));
  const bool whole = std::ranges::min(latest_s_) > oldest->first + band_.step_s / 2;
  if (!whole && !closed_ && waiting_.size() <= max_waiting) return false;

  if (handed_s_ && oldest->first > *handed_s_ + 1.5 * band_.step_s && gap_ < longest_gap_) {
    ++gap_;
    Integration missing{.time_s = *handed_s_ += band_.step_s};
    ring.push(missing);
    return true;
  }
  gap_ = 0;
  handed_s_ = oldest->first;
  ring.push(oldest->second);
  spare_ = std::move(oldest->second);
  waiting_.erase(oldest);
  return true;
}

}  // namespace uvsplat::search
