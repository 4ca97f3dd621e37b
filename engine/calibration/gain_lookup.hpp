#pragma once

#include <memory>
#include <optional>
#include <span>

#include "engine/calibration/gain_solutions.hpp"
#include "engine/samples/vis_block.hpp"

namespace uvsplat {

/// The gains of one data set's antennas, from the nearest time and frequency of each table. There
/// is none in a gap between a table's times, or beyond its band. Any thread may use it.
class GainLookup {
 public:
  /// Throws InputError if a table has none of the antennas.
  GainLookup(std::shared_ptr<const GainSolutions> solutions, const std::vector<Station>& stations);

  /// The names of those that some table lacks.
  const std::vector<std::string>& missing_antennas() const { return missing_; }
  /// Throws InputError if a table covers none of these times, or none of these frequencies.
  void check_covers(std::span<const double> times_s, std::span<const double> frequencies_hz) const;

  /// Whether every table has solutions there, if only flagged ones.
  bool covers_time(double time_s) const;
  bool covers_frequency(double hz) const;
  /// How many numbers find() gives for a channel: two, or the four of a Jones matrix.
  int hands() const { return hands_; }
  bool hands_differ() const { return hands_differ_; }

  /// Sets [channel][hand], to zero where there is no solution.
  void find(int antenna, double time_s, std::span<const Channel> channels,
            std::span<Complex> gains) const;
  /// Divides the values by the gains, and scales the weights to match. A value without a solution
  /// gets `flag_without_gain`.
  void correct(VisBlock& block) const { apply(block, true); }
  /// Multiplies them. A value without a solution gets that flag too.
  void corrupt(VisBlock& block) const { apply(block, false); }

 private:
  struct Table {
    const SolutionTable* solutions = nullptr;
    std::vector<int> antenna_of;  ///< By the data's numbers; −1 for none.
    double reach_s = 0;           ///< How far from its time a solution holds.

    std::optional<std::size_t> time_at(double time_s) const;
    std::optional<std::size_t> frequency_at(double hz) const;
  };

  /// Of the two antennas, for each correlation.
  std::vector<std::array<int, 2>> hands_of(const std::vector<std::string>& correlations) const;
  void apply(VisBlock& block, bool divides) const;

  std::shared_ptr<const GainSolutions> solutions_;
  std::vector<Table> tables_;
  std::vector<std::string> missing_;
  int hands_ = 2;
  bool hands_differ_ = false;
};

}  // namespace uvsplat
