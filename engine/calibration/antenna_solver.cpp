#include "engine/calibration/antenna_solver.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

using Gain = BaselineSums::Gain;

constexpr int max_sweeps = 1000;

/// What the other antennas say of one's gain, which is cross / power.
struct Vote {
  Gain cross;
  double power = 0;

  Vote(const BaselineSums& sums, std::span<const Gain> gains, int p) {
    for (int q = 0; q < sums.antennas(); ++q) {
      cross += product(sums.cross(p, q), gains[q]);
      power += sums.power(p, q) * std::norm(gains[q]);
    }
  }

  Gain gain(bool amplitudes) const {
    if (cross == 0.0 || power == 0) return amplitudes ? 0 : 1;
    return cross / (amplitudes ? power : std::sqrt(std::norm(cross)));
  }
};

/// Antennas join by their ties to those before, so that no start can be half a turn off.
std::vector<Gain> first_phases(const BaselineSums& sums, std::vector<int> waiting,
                               std::span<const double> weights) {
  std::vector<Gain> gains(sums.antennas());
  std::vector<double> ties(sums.antennas());
  while (!waiting.empty()) {
    const auto next = std::ranges::max_element(
        waiting, {}, [&](int p) { return std::pair(ties[p], weights[p]); });
    const int joined = *next;
    waiting.erase(next);
    gains[joined] = Vote(sums, gains, joined).gain(false);
    for (const int p : waiting) ties[p] += sums.power(p, joined);
  }
  return gains;
}

double best_scale(const BaselineSums& sums, std::span<const Gain> gains,
                  std::span<const int> present) {
  double cross = 0;
  double power = 0;
  for (const int p : present) {
    const Vote vote(sums, gains, p);
    cross += product(vote.cross, std::conj(gains[p])).real();
    power += vote.power;
  }
  return cross > 0 ? cross / power : 1;
}

}  // namespace

void BaselineSums::remove(int antenna) {
  for (int q = 0; q < antennas_; ++q) remove(antenna, q);
}

void BaselineSums::clear() {
  std::ranges::fill(cross_, 0);
  std::ranges::fill(power_, 0);
}

int BaselineSums::partners(int antenna) const {
  return antennas_ - static_cast<int>(
                         std::ranges::count(std::span(&power_[index(antenna, 0)], antennas_), 0.0));
}

void BaselineSums::keep_with_partners(int count) {
  for (bool again = true; std::exchange(again, false);) {
    for (int p = 0; p < antennas_; ++p) {
      if (const int own = partners(p); own == 0 || own >= count) continue;
      remove(p);
      again = true;
    }
  }
}

std::vector<Gain> solve_antennas(const BaselineSums& sums, bool amplitudes, double tolerance) {
  std::vector<int> present;
  std::vector<double> weights(sums.antennas());
  for (int p = 0; p < sums.antennas(); ++p) {
    for (int q = 0; q < sums.antennas(); ++q) weights[p] += sums.power(p, q);
    if (weights[p] > 0) present.push_back(p);
  }
  std::vector<Gain> gains = first_phases(sums, present, weights);
  if (amplitudes) {
    const double amplitude = std::sqrt(best_scale(sums, gains, present));
    for (Gain& gain : gains) gain *= amplitude;
  }
  for (int sweep = 0, moved = 1; sweep < max_sweeps && std::exchange(moved, 0) > 0; ++sweep) {
    for (const int p : present) {
      const Gain better = Vote(sums, gains, p).gain(amplitudes);
      if (std::norm(better - std::exchange(gains[p], better)) >
          tolerance * tolerance * std::norm(better))
        ++moved;
    }
  }
  const Gain mean = std::inner_product(gains.begin(), gains.end(), weights.begin(), Gain());
  if (mean == 0.0) return gains;
  const Gain turn = std::conj(mean) / std::sqrt(std::norm(mean));
  for (Gain& gain : gains) gain = product(gain, turn);
  return gains;
}

double gain_snr(const BaselineSums& sums, std::span<const Gain> gains, int antenna) {
  const Vote vote(sums, gains, antenna);
  return vote.power > 0 ? std::sqrt(std::norm(vote.cross) / vote.power) : 0;
}

}  // namespace uvsplat
