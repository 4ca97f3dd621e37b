#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/core/calendar.hpp"
#include "engine/samples/samples.hpp"
#include "engine/sky/simulator/simulation.hpp"

namespace uvsplat {

/// When a right ascension crosses the site's meridian, by default early in January 2000. Nothing
/// has precessed then, so times, antenna positions and J2000 uvw agree with no frame conversion.
double transit_time_s(double ra_rad, const Site& site, double earliest_s = j2000_s + day_s);

struct AntennaView {
  Uvw position_m;  ///< From the first antenna.
  bool above_horizon = false;
};

std::vector<AntennaView> view_from_antennas(const Simulation& simulation, int step);

/// Each sample has two parallel hands, and may have as many cross hands. Their noise is
/// independent.
inline constexpr int hand_count = 2;

/// Observes a simulation, which must outlive it, a bounded number of rows at a time.
class Synthesis {
 public:
  explicit Synthesis(const Simulation& simulation) : simulation_(&simulation) {}

  /// Nothing at the end. A row is flagged where the phase centre is below either antenna's horizon.
  /// Its weights are left empty, as all are the simulation's weight().
  std::optional<TrackRows> next();
  double fraction_done() const;

 private:
  void append_row(TrackRows& rows);

  const Simulation* simulation_;
  std::vector<AntennaView> views_;
  std::uint64_t row_ = 0;
  int first_ = 0;
  int second_ = 1;
};

}  // namespace uvsplat
