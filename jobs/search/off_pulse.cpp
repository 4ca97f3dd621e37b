#include "jobs/search/off_pulse.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/core/robust.hpp"

namespace uvsplat::search {
namespace {

double median(std::vector<double> values) {
  return upper_median(values);
}

/// Where a pulse lies in a spectrum.
struct Place {
  std::vector<Step> middles;  ///< For each channel, from the spectrum's start.
  int reach;                  ///< In steps, to either side.

  Place(const DynamicSpectrum& spectrum, const SearchBand& band, const Detection& pulse)
      : middles(band.channels()),
        reach(static_cast<int>(pulse.width_steps / 2 + band.smear_steps(pulse.dm, 0)) + 2) {
    for (int c = 0; c < band.channels(); ++c)
      middles[c] = std::llround(pulse.step + band.delay_steps(pulse.dm, c)) - spectrum.steps.begin;
  }
};

/// From the differences of neighbours in time, in which a drift does not count.
double measure_noise_excess(const DynamicSpectrum& spectrum, const Place& pulse) {
  std::vector<double> jumps;
  for (std::size_t at = spectrum.channels; at < spectrum.sum.size(); ++at) {
    const std::size_t before = at - spectrum.channels;
    const auto step = static_cast<Step>(at / spectrum.channels);
    if (std::abs(step - pulse.middles[at % spectrum.channels]) <= pulse.reach) continue;
    if (spectrum.weight[at] <= 0 || spectrum.weight[before] <= 0) continue;
    jumps.push_back(std::abs(spectrum.sum[at] / spectrum.weight[at] -
                             spectrum.sum[before] / spectrum.weight[before]) /
                    std::sqrt(1 / spectrum.weight[at] + 1 / spectrum.weight[before]));
  }
  if (jumps.empty()) return 1;
  constexpr double median_of_noise = 0.6745;
  const double error = 1.3 / std::sqrt(jumps.size());
  const double excess = median(std::move(jumps)) / median_of_noise;
  return excess > 1 + 4 * error ? excess : 1;
}

/// The dedispersed flux, so many steps from the pulse.
struct Level {
  double offset = 0;
  double flux_jy = 0;
  double weight = 0;
};

std::vector<Level> levels_beside(const DynamicSpectrum& spectrum, const Place& pulse) {
  const auto& [middles, reach] = pulse;
  std::vector<Level> levels;
  for (Step offset = -middles.back(); middles.front() + offset < spectrum.steps.size(); ++offset) {
    if (std::abs(offset) <= reach) continue;
    Level level{.offset = static_cast<double>(offset)};
    for (int c = 0; c < spectrum.channels; ++c) {
      const std::size_t at = (middles[c] + offset) * spectrum.channels + c;
      level.flux_jy += spectrum.sum[at];
      level.weight += spectrum.weight[at];
    }
    if (level.weight <= 0) continue;
    level.flux_jy /= level.weight;
    levels.push_back(level);
  }
  return levels;
}

/// The medians, with the weight of that flux.
Level middle_of(std::span<const Level> levels) {
  Level middle{.offset = levels[levels.size() / 2].offset};
  std::vector<double> fluxes;
  for (const Level& level : levels) {
    fluxes.push_back(level.flux_jy);
    middle.weight += level.weight * 2 / std::numbers::pi;
  }
  middle.flux_jy = median(std::move(fluxes));
  return middle;
}

/// Tukey's line through the medians of two halves, which another pulse nearby does not move.
Pedestal measure_pedestal(std::span<const Level> levels, double noise_excess) {
  constexpr std::size_t min_levels = 8;
  if (levels.size() < min_levels) return {};
  const Level early = middle_of(levels.first(levels.size() / 2));
  const Level late = middle_of(levels.subspan(levels.size() / 2));
  const double share = late.offset / (late.offset - early.offset);
  const double flux_jy = share * early.flux_jy + (1 - share) * late.flux_jy;
  const double error_jy =
      std::sqrt(share * share / early.weight + (1 - share) * (1 - share) / late.weight);
  constexpr double min_sigmas = 2.5;
  if (flux_jy <= min_sigmas * noise_excess * error_jy) return {};
  return {flux_jy, error_jy};
}

}  // namespace

OffPulse measure_off_pulse(const DynamicSpectrum& spectrum, const SearchBand& band,
                           const Detection& pulse) {
  const Place place(spectrum, band, pulse);
  const double excess = measure_noise_excess(spectrum, place);
  return {excess, measure_pedestal(levels_beside(spectrum, place), excess)};
}

}  // namespace uvsplat::search
