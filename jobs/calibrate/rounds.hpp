#pragma once

#include "jobs/calibrate/calibration_report.hpp"
#include "jobs/options/calibration_options.hpp"

namespace uvsplat {

/// The data and their model. The defaults are those of a model that is given.
class RoundSource {
 public:
  virtual ~RoundSource() = default;

  /// Images the data as they are now, and makes a model. For amplitudes it must be `complete`.
  virtual std::optional<ModelFigures> make_model(bool /*complete*/, const RunContext& /*context*/) {
    return {};
  }
  // Each result holds until the next call of either.
  virtual const Matches& match_model(const RunContext& context) = 0;
  /// Against 1 Jy at the phase centre.
  virtual const Matches& match_point(const RunContext& context) { return match_model(context); }
  /// From now on the data are divided by these.
  virtual void adopt(const GainGrid& /*gains*/, const RunContext& /*context*/) {}
};

struct Calibration {
  GainAxes axes;
  GainGrid gains;
  CalibrationReport report;
};

/// Runs the options' schedule, or finds one. With `keeps_flux_scale`, the amplitudes' mean is one.
/// Throws UsageError if the reference antenna is unknown, and InputError if a round of a given
/// schedule solves for hardly any antenna.
Calibration run_rounds(RoundSource& source, const GainAxes& axes, const CalibrationOptions& options,
                       bool keeps_flux_scale, const RunContext& context);

}  // namespace uvsplat
