#pragma once

#include <memory>
#include <set>
#include <span>
#include <unordered_map>

#include "engine/calibration/gain_solutions.hpp"
#include "engine/core/numbering.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

/// The integrations, windows and antennas that gains are solved for.
struct GainAxes {
  std::vector<double> times_s;  ///< The middle of each integration, or step.
  double integration_s = 0;
  std::vector<IndexRange> scans;  ///< Of steps.
  /// The lowest and the highest channel of each, rising. Windows that overlap are one.
  std::vector<ChannelEdges> windows;
  std::vector<double> frequencies_hz;        ///< Of all channels, rising.
  std::vector<Station> antennas;             ///< Those of all inputs, each name once.
  std::vector<std::vector<int>> antenna_of;  ///< By input, and then by its own numbers.

  int step_at(double time_s) const { return static_cast<int>(nearest(times_s, time_s)); }
  /// So many antennas have low sidelobes, and leave a model little room to take up their errors.
  bool is_well_filled() const { return antennas.size() >= 20; }
  int window_at(double hz) const;

  struct WindowRun {
    int window = 0;
    IndexRange channels;
  };
  std::vector<WindowRun> runs_of(std::span<const double> channels_hz) const;
};

/// Finds the axes from a pass over the samples.
class AxesSurvey {
 public:
  void add(const SampleChunk& chunk);
  /// A scan starts after a gap, and at each of `scan_starts_s`. There must have been a sample.
  GainAxes finish(const Numbering& numbering, const std::vector<std::vector<Station>>& stations,
                  const std::set<double>& scan_starts_s);

 private:
  void find_steps(GainAxes& axes, const std::set<double>& scan_starts_s);

  std::set<double> times_s_;
  std::unordered_map<std::int64_t, double> last_time_s_;  ///< By baseline.
  std::vector<double> repeats_s_;  ///< Some times from one row of a baseline to its next.
  std::vector<int> antennas_;      ///< For each input, one more than its highest number.
};

/// A gain for each step, window, antenna and hand. Zero is no solution.
class GainGrid {
 public:
  using Hands = std::array<Complex, 2>;

  GainGrid() = default;
  GainGrid(const GainAxes& axes, Complex gain);

  /// One for each antenna.
  std::span<Hands> at(int step, int window) { return {&gains_[offset(step, window)], antennas_}; }
  std::span<const Hands> at(int step, int window) const {
    return {&gains_[offset(step, window)], antennas_};
  }

  GainGrid& operator*=(const GainGrid& other);
  /// Takes each gain so many times as far from one.
  void raise_to(float power);
  /// Scales each window and hand so that its antennas' amplitudes have a mean of one. An antenna
  /// that is far from the others does not count.
  void keep_flux_scale();
  double rms_distance(const GainGrid& other) const;
  /// The one that has the most solutions; among equals, the first.
  int best_reference() const;
  /// Makes that antenna's phase zero. Where it has none, the phases go on from the step before.
  void refer_phases_to(int antenna);

 private:
  std::size_t offset(int step, int window) const {
    return (std::size_t{1} * step * windows_ + window) * antennas_;
  }
  /// Over all steps; zero without any solution.
  double mean_amplitude(int window, std::size_t antenna, int hand) const;

  int steps_ = 0;
  int windows_ = 0;
  std::size_t antennas_ = 0;
  std::vector<Hands> gains_;
};

/// A table of amplitudes and one of phases. They include any `earlier` gains, by which the data had
/// been divided already.
GainSolutions to_solutions(const GainGrid& grid, const GainAxes& axes,
                           const std::shared_ptr<const GainSolutions>& earlier);

}  // namespace uvsplat
