#pragma once

#include <array>
#include <complex>
#include <memory>
#include <string>
#include <vector>

#include "engine/core/observation.hpp"

namespace uvsplat {

struct Beamformer;

struct Station {
  std::string name;
  double diameter_m = 0;               ///< 0 where the file does not say.
  std::array<double, 3> position_m{};  ///< Fixed to the Earth, from its centre.
  bool equatorial = false;             ///< Then its beam does not turn on the sky.
};

/// Over how much one field's visibilities were averaged.
struct Sampling {
  SkyDirection phase_centre;           ///< In the observation's frame.
  double integration_s = 0;            ///< The usual step in time; 0 if there is only one.
  std::vector<double> frequencies_hz;  ///< They rise.
  std::vector<double> widths_hz;
};

/// What direction-dependent effects need to know about the selected data.
struct Instrument {
  std::string telescope;
  std::string other_telescope;  ///< Of a later input, if it differs.
  double lowest_hz = 0;         ///< Of all channels, selected or not, which tells the receiver.
  /// For each input, by the numbers that its rows use.
  std::vector<std::vector<Station>> stations;
  bool circular_feeds = false;
  /// Where the dishes pointed for each field of each input, in the observation's frame.
  std::vector<SkyDirection> pointings;
  std::vector<Sampling> samplings;  ///< For each pointing, or none.
  /// For each pointing, or none: the beam's centre from the dish's axis, as east + i · north at a
  /// parallactic angle of zero.
  std::vector<std::complex<double>> beam_offsets_rad;
  /// For each pointing, or none. Null where the file is not of an aperture array that is known.
  std::vector<std::shared_ptr<const Beamformer>> beamformers;
};

}  // namespace uvsplat
