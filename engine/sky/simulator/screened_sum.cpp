#include "engine/core/parallel.hpp"
#include "engine/sky/mueller.hpp"
#include "engine/sky/simulator/direct_sum.hpp"

namespace uvsplat {
namespace {

constexpr std::array stokes_order{Product::i, Product::q, Product::u, Product::v};

/// What each Stokes parameter of the samples sees of all four of a source's.
std::array<MuellerElement, 4> responses_to(const SkyComponent& source, bool circular_feeds) {
  const std::array flux_jy{source.flux_jy, source.q_jy, source.u_jy, source.v_jy};
  std::array<MuellerElement, 4> responses;
  for (std::size_t seen = 0; seen < stokes_order.size(); ++seen) {
    for (std::size_t sky = 0; sky < stokes_order.size(); ++sky) {
      if (flux_jy[sky] == 0) continue;
      for (auto term :
           mueller_element(stokes_order[seen], stokes_order[sky], circular_feeds).terms) {
        term.factor *= flux_jy[sky];
        responses[seen].terms.push_back(term);
      }
    }
  }
  return responses;
}

/// Where each time step's rows begin, and the last one's end.
std::vector<std::size_t> step_starts(const TrackRows& rows) {
  std::vector<std::size_t> starts;
  for (std::size_t row = 0; row <= rows.size(); ++row) {
    if (row == 0 || row == rows.size() || rows.time_s[row] != rows.time_s[row - 1])
      starts.push_back(row);
  }
  return starts;
}

}  // namespace

StokesSums sum_through_screens(const Simulation& simulation, const TrackRows& rows) {
  const JonesScreens& screens = *simulation.screens;
  const std::size_t channels = simulation.band.channels;
  const std::vector<std::size_t> starts = step_starts(rows);
  StokesSums sums;
  for (auto& sum : sums) sum.resize(rows.size() * channels);
  for (SkyComponent source : simulation.sky.components) {
    const auto responses = responses_to(source, simulation.circular_feeds);
    const JonesScreens::Stencil where = screens.stencil(source.l, source.m);
    source.flux_jy = 1;
    const auto fringes = sum_sky({&source, 1}, rows.uvw_m, simulation.band);
    parallel_for((starts.size() - 1) * channels, [&](std::size_t task) {
      const std::size_t step = task / channels;
      const std::size_t channel = task % channels;
      const double hz = simulation.band.frequency_hz(static_cast<int>(channel));
      std::vector<Jones> jones(simulation.array.antennas.size());
      for (int i = 0; i < std::ssize(jones); ++i)
        jones[i] = screens.jones(screens.index_at(rows.time_s[starts[step]], hz, i), where, hz);
      for (std::size_t row = starts[step]; row < starts[step + 1]; ++row) {
        const std::size_t at = row * channels + channel;
        for (std::size_t k = 0; k < sums.size(); ++k)
          sums[k][at] +=
              fringes[at] * responses[k](jones[rows.antenna1[row]], jones[rows.antenna2[row]]);
      }
    });
  }
  return sums;
}

}  // namespace uvsplat
