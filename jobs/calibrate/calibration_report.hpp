#pragma once

#include <filesystem>

#include "engine/calibration/gain_solver.hpp"

namespace uvsplat {

/// Of the image whose model a round solves against.
struct ModelFigures {
  int components = 0;
  double flux_jy = 0;
  double dirty_peak_jy = 0;
  double noise_jy = 0;  ///< Of its residual.
};

struct RoundReport {
  Solve solve;
  bool from_point = false;  ///< A point at the phase centre stood in for the model.
  std::optional<ModelFigures> model;
  SolveFigures figures;
  bool held_out = false;  ///< Whether the figures have held-out baselines.
  bool kept = true;
  double seconds = 0;  ///< To predict, solve and apply.

  double phase_rms_deg() const;
  double amplitude_rms() const;  ///< As a fraction.
  /// Such as "p:int for all windows: 4500 solutions, ...".
  std::string describe() const;
};

struct CalibrationReport {
  std::vector<RoundReport> rounds;
  std::string reference_antenna;

  std::vector<Solve> kept_rounds() const;
};

}  // namespace uvsplat
