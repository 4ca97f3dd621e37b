#pragma once

#include <complex>
#include <span>

#include "engine/sky/simulator/synthesis.hpp"

namespace uvsplat {

/// Adds the simulation's bursts, as each time step and channel averages them, to Stokes I:
/// [row × channels + channel]
void add_bursts(const Simulation& simulation, const SimulatedRows& rows,
                std::span<std::complex<double>> stokes_i);

}  // namespace uvsplat
