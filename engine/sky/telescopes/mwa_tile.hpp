#pragma once

#include <span>
#include <vector>

#include "engine/sky/jones_screens.hpp"
#include "engine/sky/telescopes/earth_vector.hpp"

namespace uvsplat {

/// Of 4 × 4 short dipoles over a ground screen, along each sightline. X lies east–west. Without
/// delays it is 1 at the zenith.
std::vector<Jones> mwa_response(const EarthVector& site_m, std::span<const int> delays, double hz,
                                std::span<const Incidence> sightlines);

}  // namespace uvsplat
