#pragma once

#include <array>
#include <complex>
#include <string>
#include <vector>

#include "engine/core/observation.hpp"

namespace uvsplat {

struct Station {
  std::string name;
  double diameter_m = 0;               ///< 0 where the file does not say.
  std::array<double, 3> position_m{};  ///< Fixed to the Earth, from its centre.
  bool equatorial = false;             ///< Then its beam does not turn on the sky.
};

/// What direction-dependent effects need to know about the selected data.
struct Instrument {
  std::string telescope;
  /// For each input, by the numbers that its rows use.
  std::vector<std::vector<Station>> stations;
  bool circular_feeds = false;
  /// Where the dishes pointed for each field of each input, in the observation's frame.
  std::vector<SkyDirection> pointings;
  /// For each pointing, or none: the beam's centre from the dish's axis, as east + i · north at a
  /// parallactic angle of zero.
  std::vector<std::complex<double>> beam_offsets_rad;
};

}  // namespace uvsplat
