#pragma once

#include <string>
#include <vector>

#include "engine/core/instrument.hpp"

namespace uvsplat {

/// One factor of each antenna's gain: a soltab of an H5parm.
struct SolutionTable {
  enum class Kind { amplitude, phase, tec, clock };

  Kind kind = Kind::phase;
  std::string name;
  /// These two rise. Without one, the values hold at any time, or at any frequency.
  std::vector<double> times_s;
  std::vector<double> frequencies_hz;
  std::vector<std::string> antennas;
  int hands = 1;  ///< With two, R or X comes first. Four are a Jones matrix, row by row.
  /// [time][frequency][antenna][hand]. NaN is no solution.
  std::vector<double> values;

  std::size_t index(std::size_t time, std::size_t frequency, std::size_t antenna) const {
    const std::size_t frequencies = std::max<std::size_t>(frequencies_hz.size(), 1);
    return ((time * frequencies + frequency) * antennas.size() + antenna) * hands;
  }
};

/// Gains corrupt: the baseline from p to q sees g_p · V · g_q*. A gain is the product of all
/// tables.
struct GainSolutions {
  std::string origin;  ///< For messages.
  std::vector<SolutionTable> tables;
};

/// The names by which solutions know the first `count` antennas of a data set. One that has no
/// name, or another's, gets its number.
std::vector<std::string> solution_names(const std::vector<Station>& stations, std::size_t count);

/// The place of the nearest of some rising numbers, of which there is at least one.
std::size_t nearest(const std::vector<double>& rising, double wanted);

}  // namespace uvsplat
