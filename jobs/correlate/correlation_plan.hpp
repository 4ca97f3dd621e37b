#pragma once

#include "compute/correlate/fx_engine.hpp"
#include "engine/formats/voltages/voltages.hpp"
#include "engine/sky/simulator/writers.hpp"
#include "jobs/correlate/gains.hpp"
#include "jobs/correlate/tracking.hpp"

namespace uvsplat {

/// All that `uvsplat correlate` takes, but for where its visibilities go.
struct CorrelateOptions {
  std::vector<std::filesystem::path> inputs;
  VoltageOptions voltages;
  bool circular_feeds = false;

  std::filesystem::path antennas;  ///< Without it nothing is tracked, and every uvw is zero.
  std::optional<Site> site;        ///< For positions that are east, north and up.
  std::optional<double> ra_rad;
  std::optional<double> dec_rad;
  double ut1_less_utc_s = 0;
  bool no_tracking = false;  ///< The voltages are phased to the centre already.
  std::filesystem::path gains;

  std::optional<int> channels;  ///< In each band.
  int averaged = 1;
  std::optional<double> integration_s;

  std::string backend = "auto";
  gpu::DeviceOptions device;
};

/// Validated options, with the voltages open.
struct CorrelationPlan {
  Voltages voltages;
  FxShape shape;
  std::int64_t integration_spectra = 0;
  TrackLayout layout;
  std::optional<Tracking> geometry;
  bool tracks = false;
  std::vector<InputGain> gains;  ///< Empty for none.
};

CorrelationPlan plan_correlation(const CorrelateOptions& options, const RunContext& context);

}  // namespace uvsplat
