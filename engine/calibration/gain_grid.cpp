#include "engine/calibration/gain_grid.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

#include "engine/calibration/gain_lookup.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

bool varies_in_window(const GainSolutions& solutions, const GainAxes& axes) {
  return std::ranges::any_of(solutions.tables, [&](const SolutionTable& table) {
    return table.kind > SolutionTable::Kind::phase ||
           (!table.frequencies_hz.empty() &&
            std::ranges::any_of(axes.windows, [&](const ChannelEdges& window) {
              return nearest(table.frequencies_hz, window.low_hz) !=
                     nearest(table.frequencies_hz, window.high_hz);
            }));
  });
}

/// The windows' middles, unless the nearest of those is not every channel's own; then their ends.
std::vector<double> frequency_axis(const GainAxes& axes) {
  std::vector<double> middles;
  std::set<double> ends;
  for (const auto [low_hz, high_hz] : axes.windows) {
    middles.push_back((low_hz + high_hz) / 2);
    ends.insert({low_hz, high_hz});
  }
  bool suits = middles.size() > 1 || axes.windows[0].low_hz > middles[0] / 3;
  for (std::size_t i = 1; i < middles.size(); ++i) {
    const double between_hz = (middles[i - 1] + middles[i]) / 2;
    suits &= axes.windows[i - 1].high_hz < between_hz && between_hz < axes.windows[i].low_hz;
  }
  return suits ? middles : std::vector(ends.begin(), ends.end());
}

}  // namespace

GainGrid::GainGrid(const GainAxes& axes, Complex gain)
    : steps_(static_cast<int>(axes.times_s.size())),
      windows_(static_cast<int>(axes.windows.size())),
      antennas_(axes.antennas.size()),
      gains_(offset(steps_, 0), Hands{gain, gain}) {}

GainGrid& GainGrid::operator*=(const GainGrid& other) {
  for (std::size_t i = 0; i < gains_.size(); ++i) {
    for (int hand = 0; hand < 2; ++hand)
      gains_[i][hand] = product(gains_[i][hand], other.gains_[i][hand]);
  }
  return *this;
}

double GainGrid::mean_amplitude(int window, std::size_t antenna, int hand) const {
  double sum = 0;
  int count = 0;
  for (int step = 0; step < steps_; ++step) {
    const float amplitude = std::sqrt(std::norm(at(step, window)[antenna][hand]));
    sum += amplitude;
    count += amplitude > 0 ? 1 : 0;
  }
  return sum / std::max(count, 1);
}

double GainGrid::rms_distance(const GainGrid& other) const {
  double sum = 0;
  for (std::size_t i = 0; i < gains_.size(); ++i) {
    for (int hand = 0; hand < 2; ++hand) sum += std::norm(gains_[i][hand] - other.gains_[i][hand]);
  }
  return std::sqrt(sum / (2 * static_cast<double>(gains_.size())));
}

void GainGrid::raise_to(float power) {
  for (Hands& hands : gains_) {
    for (Complex& gain : hands)
      gain = std::polar(std::pow(std::abs(gain), power), power * std::arg(gain));
  }
}

void GainGrid::keep_flux_scale() {
  constexpr double max_factor = 1.6;
  for (int i = 0; i < 2 * windows_; ++i) {
    const auto [window, hand] = std::div(i, 2);
    std::vector<double> means;
    for (std::size_t antenna = 0; antenna < antennas_; ++antenna) {
      if (const double mean = mean_amplitude(window, antenna, hand); mean > 0)
        means.push_back(mean);
    }
    if (means.empty()) continue;
    std::ranges::sort(means);
    const double median = means[means.size() / 2];
    std::erase_if(means,
                  [&](double mean) { return std::max(mean / median, median / mean) > max_factor; });
    const auto factor = static_cast<float>(static_cast<double>(means.size()) /
                                           std::reduce(means.begin(), means.end()));
    for (int step = 0; step < steps_; ++step) {
      for (Hands& gain : at(step, window)) gain[hand] *= factor;
    }
  }
}

int GainGrid::best_reference() const {
  std::vector<std::size_t> counts(antennas_);
  for (std::size_t i = 0; i < gains_.size(); ++i)
    counts[i % antennas_] += 2 - std::ranges::count(gains_[i], Complex());
  return static_cast<int>(std::ranges::max_element(counts) - counts.begin());
}

void GainGrid::refer_phases_to(int antenna) {
  for (int i = 0; i < 2 * windows_; ++i) {
    const auto [window, hand] = std::div(i, 2);
    std::vector<Complex> latest(antennas_, 1);
    for (int step = 0; step < steps_; ++step) {
      const std::span<Hands> gains = at(step, window);
      Complex common = gains[antenna][hand];
      for (std::size_t other = 0; gains[antenna][hand] == Complex() && other < antennas_; ++other)
        common += product(gains[other][hand], std::conj(latest[other]));
      if (common == Complex()) continue;
      const Complex turn = std::conj(common) / std::abs(common);
      for (std::size_t other = 0; other < antennas_; ++other) {
        if (gains[other][hand] != Complex())
          latest[other] = gains[other][hand] = product(gains[other][hand], turn);
      }
      gains[antenna][hand].imag(0);
    }
  }
}

GainSolutions to_solutions(const GainGrid& grid, const GainAxes& axes,
                           const std::shared_ptr<const GainSolutions>& earlier) {
  SolutionTable amplitudes{SolutionTable::Kind::amplitude, "amplitude000", axes.times_s};
  amplitudes.frequencies_hz =
      earlier && varies_in_window(*earlier, axes) ? axes.frequencies_hz : frequency_axis(axes);
  for (const Station& antenna : axes.antennas) amplitudes.antennas.push_back(antenna.name);
  amplitudes.hands = 2;
  amplitudes.values.resize(amplitudes.index(axes.times_s.size(), 0, 0));
  SolutionTable phases = amplitudes;
  phases.kind = SolutionTable::Kind::phase;
  phases.name = "phase000";

  std::vector<Channel> channels;
  channels.reserve(phases.frequencies_hz.size());
  for (const double hz : phases.frequencies_hz) channels.push_back({axes.window_at(hz), hz});
  std::optional<GainLookup> lookup;
  if (earlier) lookup.emplace(earlier, axes.antennas);
  std::vector<Complex> before(2 * channels.size(), 1);
  for (int step = 0; step < std::ssize(axes.times_s); ++step) {
    for (int antenna = 0; antenna < std::ssize(axes.antennas); ++antenna) {
      if (lookup) lookup->find(antenna, axes.times_s[step], channels, before);
      for (std::size_t i = 0; i < before.size(); ++i) {
        const std::complex<double> gain =
            product(before[i], grid.at(step, channels[i / 2].window)[antenna][i % 2]);
        const std::size_t at = phases.index(step, i / 2, antenna) + i % 2;
        amplitudes.values[at] = gain == 0.0 ? NAN : std::abs(gain);
        phases.values[at] = gain == 0.0 ? NAN : std::arg(gain);
      }
    }
  }
  GainSolutions solutions{"the solutions"};
  solutions.tables.push_back(std::move(amplitudes));
  solutions.tables.push_back(std::move(phases));
  return solutions;
}

}  // namespace uvsplat
