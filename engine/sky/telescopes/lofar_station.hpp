#pragma once

#include <span>
#include <vector>

#include "engine/sky/jones_screens.hpp"
#include "engine/sky/telescopes/beamformer.hpp"

namespace uvsplat {

/// Where LOFAR's two beam formers point at one moment.
struct LofarSteering {
  EarthVector station{};
  EarthVector tile{};
  double station_hz = 0;  ///< A station turns phases for this frequency; a tile has true delays.
};

/// The array factor times the dipoles' response, or the `part` of that, along each sightline.
std::vector<Jones> lofar_response(std::span<const AntennaField> station,
                                  const LofarSteering& steering, double hz,
                                  std::span<const Incidence> sightlines, AppliedBeam part);

}  // namespace uvsplat
