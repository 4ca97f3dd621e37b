#include "jobs/search/search_band.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "engine/core/dispersion.hpp"
#include "engine/core/error.hpp"
#include "engine/core/same_channel.hpp"

namespace uvsplat::search {
namespace {

/// The mean of the usual gaps, since a date's last digit is a microsecond or more.
double default_gap_s(const std::map<double, int>& times) {
  constexpr std::size_t max_gaps = 4096;
  std::vector<double> gaps;
  for (auto at = std::next(times.begin()); at != times.end() && gaps.size() < max_gaps; ++at)
    gaps.push_back(at->first - std::prev(at)->first);
  std::ranges::sort(gaps);
  const double median = gaps[gaps.size() / 2];
  std::erase_if(gaps, [&](double gap) { return std::abs(gap - median) > median / 2; });
  return std::accumulate(gaps.begin(), gaps.end(), 0.0) / static_cast<double>(gaps.size());
}

/// Of all the inputs, which may follow each other or hold the same times.
std::map<double, int> distinct_times(const Numbering& numbering) {
  // A date's last digit, and a little more.
  constexpr double same_s = 1e-6;
  std::map<double, int> times;
  for (const auto& own : numbering.step_at_s) {
    const double near_s = own.size() > 1 ? default_gap_s(own) / 2 : same_s;
    for (const auto& [time_s, step] : own) {
      if (step < numbering.steps.begin || step >= numbering.steps.end) continue;
      const auto near = times.lower_bound(time_s - near_s);
      if (near == times.end() || near->first > time_s + near_s) times.emplace(time_s, step);
    }
  }
  return times;
}

}  // namespace

double SearchBand::sweep_steps(double dm) const {
  return 2 * delay_steps(dm, 0);
}

double SearchBand::delay_steps(double dm, int channel) const {
  const double middle_s =
      (dispersion_delay_s(dm, frequency_hz.front()) + dispersion_delay_s(dm, frequency_hz.back())) /
      2;
  return (dispersion_delay_s(dm, frequency_hz[channel]) - middle_s) / step_s;
}

double SearchBand::smear_steps(double dm, int channel) const {
  return dispersion_smear_s(dm, frequency_hz[channel], width_hz[channel]) / step_s;
}

SearchBand band_of(const Numbering& numbering) {
  const std::map<double, int> times = distinct_times(numbering);
  if (std::ssize(times) < min_integrations) {
    throw InputError(fmt::format(
        "the data have {} time steps, and a search needs {} or more to "
        "tell a burst from the steady sky; give it a longer stream, or shorter integrations",
        times.size(), min_integrations));
  }
  SearchBand band{.step_s = default_gap_s(times), .steps = static_cast<int>(times.size())};
  std::optional<int> previous;
  for (const auto& [hz, number] : numbering.channel_at_hz) {
    const ChannelEdges& edges = numbering.channels.at(number);
    const double width_hz = edges.high_hz - edges.low_hz;
    // Doppler tracking can give one number to frequencies that are far apart.
    if (std::exchange(previous, number) == number &&
        hz - band.frequency_hz.back() <= channel_tolerance * width_hz)
      continue;
    band.frequency_hz.push_back(hz);
    band.width_hz.push_back(width_hz);
  }
  return band;
}

}  // namespace uvsplat::search
