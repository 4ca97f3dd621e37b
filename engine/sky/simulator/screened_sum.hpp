#pragma once

#include <array>
#include <complex>
#include <vector>

#include "engine/sky/simulator/synthesis.hpp"

namespace uvsplat {

/// The visibilities of I, Q, U and V, each indexed [row × channels + channel].
using StokesSums = std::array<std::vector<std::complex<double>>, 4>;

/// The sky as the rows see it through the simulation's screens, which are taken at the centre of
/// each source.
StokesSums sum_through_screens(const Simulation& simulation, const SimulatedRows& rows);

}  // namespace uvsplat
