#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/core/calendar.hpp"
#include "engine/samples/samples.hpp"
#include "engine/sky/simulator/simulation.hpp"

namespace uvsplat {

/// When a right ascension crosses the site's meridian, early in January 2000. Nothing has precessed
/// then, so times, antenna positions and J2000 uvw agree with no frame conversion.
double transit_time_s(double ra_rad, const Site& site);

struct AntennaView {
  Uvw position_m;  ///< From the first antenna.
  bool above_horizon = false;
};

std::vector<AntennaView> view_from_antennas(const Simulation& simulation, int step);

/// Each sample has two parallel hands, and may have as many cross hands. Their noise is
/// independent.
inline constexpr int hand_count = 2;

struct SimulatedRows {
  std::vector<Uvw> uvw_m;  ///< Antenna 1's position minus antenna 2's.
  std::vector<double> time_s;
  std::vector<std::int32_t> antenna1;
  std::vector<std::int32_t> antenna2;
  std::vector<bool> flagged;  ///< The phase centre is below either antenna's horizon.
  BulkVector<Complex> value;  ///< [(row × channels + channel) × hand_count + hand]
  BulkVector<Complex> cross;  ///< Likewise XY and YX, or RL and LR; empty without them.

  std::size_t size() const { return uvw_m.size(); }
};

/// Observes a simulation, which must outlive it, a bounded number of rows at a time.
class Synthesis {
 public:
  explicit Synthesis(const Simulation& simulation) : simulation_(&simulation) {}

  /// Nothing at the end.
  std::optional<SimulatedRows> next();
  double fraction_done() const;

 private:
  void append_row(SimulatedRows& rows);

  const Simulation* simulation_;
  std::vector<AntennaView> views_;
  std::uint64_t row_ = 0;
  int first_ = 0;
  int second_ = 1;
};

}  // namespace uvsplat
