#pragma once

#include <span>
#include <string>

#include "engine/sky/jones_screens.hpp"
#include "engine/sky/telescopes/station_beams.hpp"

namespace uvsplat {

/// An aperture array's beams over an image about the observation's phase centre, at the times and
/// frequencies of these samples. `band_hz` is as in PrimaryBeam::patterns_of. Throws InputError
/// where one screen would have to serve two beams.
JonesScreens beam_screens(const StationBeams& beams, const SampleSet& samples,
                          const ImageGeometry& geometry, std::span<const double> band_hz);

/// Empty unless one image of all the data would need more screens than are kept.
std::string warn_of_coarse_screens(const StationBeams& beams);

}  // namespace uvsplat
