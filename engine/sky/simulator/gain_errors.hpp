#pragma once

#include "engine/sky/simulator/simulation.hpp"

namespace uvsplat {

/// Multiplies the rows, noise included, by their antennas' gains.
void apply_gain_errors(const Simulation& simulation, TrackRows& rows);

}  // namespace uvsplat
