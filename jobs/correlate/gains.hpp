#pragma once

#include <complex>
#include <span>

#include "engine/sky/simulator/array.hpp"

namespace uvsplat {

/// What the signal path of one input does to the voltage.
struct InputGain {
  std::complex<double> gain = 1;  ///< Zero marks an input that is not to be used.
  double delay_s = 0;
};

/// Reads the text of a gains file, which must give each input once; `origin` names it in messages.
/// The result is indexed [antenna × pols + pol]. Throws InputError.
std::vector<InputGain> parse_gains(std::string_view bytes, const std::string& origin,
                                   std::span<const Antenna> antennas, int pols,
                                   const RunContext& context);

}  // namespace uvsplat
