#pragma once

#include <array>
#include <complex>
#include <span>
#include <vector>

#include "engine/sky/simulator/simulation.hpp"

namespace uvsplat {

/// Σ flux · exp(+2πi (ul + vm + w(n − 1))) over the sky, on the worker threads.
/// The result is indexed [row × channels + channel].
std::vector<std::complex<double>> sum_sky(std::span<const SkyComponent> sky,
                                          std::span<const Uvw> uvw_m, const Band& band);

/// The visibilities of I, Q, U and V, each indexed [row × channels + channel].
using StokesSums = std::array<std::vector<std::complex<double>>, 4>;

/// The sky as the rows see it through the simulation's screens, which are taken at the centre of
/// each source.
StokesSums sum_through_screens(const Simulation& simulation, const TrackRows& rows);

/// Adds the simulation's bursts, as each time step and channel averages them, to Stokes I:
/// [row × channels + channel]
void add_bursts(const Simulation& simulation, const TrackRows& rows,
                std::span<std::complex<double>> stokes_i);

/// The same for the sky's spectral lines, at the Doppler shift of each time step.
void add_lines(const Simulation& simulation, const TrackRows& rows,
               std::span<std::complex<double>> stokes_i);

}  // namespace uvsplat
