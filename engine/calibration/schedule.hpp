#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/calibration/gain_grid.hpp"

namespace uvsplat {

struct SolutionInterval {
  enum class Kind { integration, time, scan, all };

  Kind kind = Kind::integration;
  double seconds = 0;

  bool operator==(const SolutionInterval&) const = default;
};

/// What shares one solution.
struct Combination {
  bool windows = false;
  bool hands = false;

  bool operator==(const Combination&) const = default;
};

/// One round of calibration.
struct Solve {
  bool amplitudes = false;  ///< Beside the phases.
  SolutionInterval interval;
  Combination combined;

  bool operator==(const Solve&) const = default;
};

/// Reads such as "p:5min,p:int,ap:scan". Throws UsageError, as does the next.
std::vector<Solve> parse_schedule(std::string_view text);
/// Reads such as "windows,hands", or "none".
Combination parse_combination(std::string_view text);
/// These two read back exactly.
std::string format_schedule(std::span<const Solve> schedule);
std::string format_combination(Combination combined);

/// The steps of each interval. One of a set time starts anew with a scan that it cannot hold whole.
std::vector<IndexRange> split_into_intervals(const GainAxes& axes, SolutionInterval interval);
/// From one integration up to all, each about three times as long as the one before.
std::vector<SolutionInterval> interval_ladder(const GainAxes& axes);

/// Whether the first can make any gains that the second can.
bool covers(const Solve& free, const Solve& other);

}  // namespace uvsplat
